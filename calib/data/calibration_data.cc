#include "calib/data/calibration_data.h"

#include <utility>

#include "calib/sim/tensors.h"

namespace tare {

Status StoredCalls::ForEach(const Selection& selection, const std::string& /*activity*/,
                            const Consumer& consume) {
  CallPicker picker(selection);
  for (const auto& batch : batches_) TARE_RETURN_IF_ERROR(picker.Pick(batch, "data", consume));
  return {};
}

Status CallPicker::Pick(std::span<const at::Tensor> batch, std::string where,
                        const CalibrationData::Consumer& consume) {
  std::vector<int64_t> chosen;
  for (int64_t call = 0; call < batch[0].size(0) && !has_enough(); ++call) {
    if (!selection_.Includes(position_++)) continue;
    chosen.push_back(call);
    ++picked_;
  }
  if (chosen.empty()) return {};
  Calls calls{{batch.begin(), batch.end()}, chosen, std::move(where)};
  if (std::ssize(chosen) < batch[0].size(0)) {
    for (at::Tensor& input : calls.inputs) input = input.index_select(0, sim::ToTensor(chosen));
  }
  return consume(calls);
}

}  // namespace tare
