#include "calib/data/streams/completed_dataset.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "models/graph/states.h"

namespace tare {
namespace {

bool HasOneValue(const DataInput& input) { return input.integers && input.lowest == input.highest; }

class CompletedDataset final : public Dataset {
 public:
  // `given` has the inputs that `is_given` marks.
  CompletedDataset(std::unique_ptr<Dataset> given, std::span<const DataInput> inputs,
                   std::vector<bool> is_given, bool has_streams)
      : given_(std::move(given)),
        inputs_(inputs.begin(), inputs.end()),
        is_given_(std::move(is_given)),
        layout_(given_->layout()) {
    layout_.whole_inputs = true;
    // Images are the frames of one video.
    if (has_streams && !layout_.has_streams()) layout_.stream_starts = {0};
    std::vector<Array> largest;
    for (std::vector<int64_t> shape : std::exchange(layout_.sample_shapes, {})) {
      shape.insert(shape.begin(), 1);
      largest.push_back({std::move(shape)});
    }
    for (const Array& input : Completed(std::move(largest)))
      layout_.sample_shapes.emplace_back(input.shape.begin() + 1, input.shape.end());
  }

  const DataLayout& layout() const override { return layout_; }

  Result<std::vector<Array>> ReadInputs(std::span<const int64_t> indices) override {
    TARE_ASSIGN_OR_RETURN(std::vector<Array> given, given_->ReadInputs(indices));
    return given.empty() ? given : Completed(std::move(given));
  }
  Result<std::vector<int64_t>> ReadLabels(std::span<const int64_t> indices) override {
    return given_->ReadLabels(indices);
  }
  std::string PlaceOfLabel(int64_t sample) const override { return given_->PlaceOfLabel(sample); }
  std::string SourceOf(int64_t sample) const override { return given_->SourceOf(sample); }

 private:
  std::vector<Array> Completed(std::vector<Array> given) const {
    const int64_t samples = given[0].shape[0];
    // A name that only a state has is that of its batch.
    const int64_t batch = given[0].shape.size() > 2 ? given[0].shape[1] : 1;
    std::vector<Array> all(inputs_.size());
    DimSizes sizes;
    for (size_t i = 0, next = 0; i < all.size(); ++i) {
      if (!is_given_[i]) continue;
      all[i] = std::move(given[next++]);
      Bind(inputs_[i].shape, std::span(all[i].shape).subspan(1), sizes);
    }
    for (size_t i = 0; i < all.size(); ++i) {
      if (is_given_[i]) continue;
      const DataInput& input = inputs_[i];
      all[i].shape = {samples};
      for (const Dim& dim : input.shape)
        all[i].shape.push_back(dim.Evaluate(sizes).value_or(dim.factor() * batch));
      const int64_t count = ElementCount(ToShape(all[i].shape)).factor();
      const int64_t value = HasOneValue(input) ? input.lowest : 0;
      all[i].values.assign(count, static_cast<float>(value));
      all[i].integers.assign(input.integers ? count : 0, value);
    }
    return all;
  }

  std::unique_ptr<Dataset> given_;
  std::vector<DataInput> inputs_;
  std::vector<bool> is_given_;
  DataLayout layout_;
};

}  // namespace

Result<std::unique_ptr<Dataset>> OpenCompletedDataset(const std::filesystem::path& path,
                                                      const Graph& graph,
                                                      std::span<const DataInput> inputs,
                                                      DataOptions options) {
  options.has_streams = !graph.states.empty();
  const auto open = [&](bool with_constants) -> Result<std::unique_ptr<Dataset>> {
    std::vector<bool> is_given;
    std::vector<DataInput> given;
    for (const DataInput& input : inputs) {
      is_given.push_back(!IsStateInput(graph, is_given.size()) &&
                         (with_constants || !HasOneValue(input)));
      if (is_given.back()) given.push_back(input);
    }
    TARE_ASSIGN_OR_RETURN(std::unique_ptr<Dataset> dataset, OpenDataset(path, given, options));
    if (given.size() == inputs.size()) return dataset;
    return std::make_unique<CompletedDataset>(std::move(dataset), inputs, std::move(is_given),
                                              options.has_streams);
  };
  // First with them, so that data which states another value is refused.
  Result<std::unique_ptr<Dataset>> dataset = open(/*with_constants=*/true);
  if (dataset.ok() || std::ranges::none_of(inputs, HasOneValue)) return dataset;
  return open(/*with_constants=*/false);
}

}  // namespace tare
