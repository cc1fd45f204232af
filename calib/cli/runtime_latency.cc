#include "calib/cli/runtime_latency.h"

#include <algorithm>
#include <random>
#include <vector>

#include "calib/engine/runtime_context.h"

namespace tare::cli {

Result<Latency> MeasureRuntime(std::span<const std::byte> file, const DimSizes& sizes, int threads,
                               double seconds) {
  TARE_ASSIGN_OR_RETURN(Context context, CreateContext(file, threads));
  TARE_RETURN_IF_ERROR(Resize(context, sizes));
  std::vector<std::vector<int8_t>> inputs;
  std::vector<std::vector<int8_t>> outputs;
  std::minstd_rand random;
  while (const tare_tensor* input = context.input(inputs.size())) {
    std::ranges::generate(inputs.emplace_back(input->element_count),
                          [&] { return static_cast<int8_t>(random()); });
  }
  while (const tare_tensor* output = context.output(outputs.size())) {
    outputs.emplace_back(output->element_count);
  }

  const auto call = [&]() -> Status {
    for (size_t i = 0; i < inputs.size(); ++i) {
      TARE_RETURN_IF_ERROR(context.SetInput(context.input(i)->name, inputs[i]));
    }
    TARE_RETURN_IF_ERROR(context.Run());
    for (size_t i = 0; i < outputs.size(); ++i) {
      TARE_RETURN_IF_ERROR(context.GetOutput(context.output(i)->name, outputs[i]));
    }
    return {};
  };
  return MeasureLatency(call, seconds);
}

}  // namespace tare::cli
