#include "calib/data/call_dataset.h"

#include <utility>

namespace tare {
namespace {

class CallDataset final : public Dataset {
 public:
  CallDataset(const ShapeGroups& shapes, CallReader read) : read_(std::move(read)) {
    shapes.Describe(layout_);
  }

  const DataLayout& layout() const override { return layout_; }

  Result<std::vector<Array>> ReadInputs(std::span<const int64_t> indices) override {
    TARE_RETURN_IF_ERROR(CheckIndices(indices));
    std::vector<Array> inputs;
    for (const int64_t index : indices) {
      TARE_ASSIGN_OR_RETURN(const std::vector<Array> call, read_(index));
      AppendSample(call, inputs);
    }
    return inputs;
  }

  Result<std::vector<int64_t>> ReadLabels(std::span<const int64_t> /*indices*/) override {
    return std::vector<int64_t>();
  }

 private:
  CallReader read_;
  DataLayout layout_{.whole_inputs = true};
};

}  // namespace

std::unique_ptr<Dataset> MakeCallDataset(const ShapeGroups& shapes, CallReader read) {
  return std::make_unique<CallDataset>(shapes, std::move(read));
}

std::unique_ptr<Dataset> MakeMemoryDataset(std::span<const std::vector<Array>> batches) {
  ShapeGroups groups;
  std::vector<std::vector<Array>> calls;
  for (const std::vector<Array>& batch : batches) {
    const int64_t count = batch[0].shape[0];
    ShapeGroups::Shapes shapes;
    for (const Array& input : batch)
      shapes.emplace_back(input.shape.begin() + 1, input.shape.end());
    groups.Add(shapes, count);
    for (int64_t index = 0; index < count; ++index) {
      std::vector<Array>& call = calls.emplace_back();
      for (const Array& input : batch) call.push_back(input.Entry(index));
    }
  }
  return MakeCallDataset(groups, [calls = std::move(calls)](int64_t call) { return calls[call]; });
}

}  // namespace tare
