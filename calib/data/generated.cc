#include "calib/data/generated.h"

#include <fmt/format.h>

#include <span>
#include <string>
#include <utility>

#include "calib/verify/engine.h"
#include "sdk/format/self_test.h"

namespace tare {
namespace {

class GeneratedData final : public Dataset {
 public:
  GeneratedData(Graph graph, DimSizes sizes) : graph_(std::move(graph)), sizes_(std::move(sizes)) {
    for (const Port& input : graph_.inputs) {
      layout_.sample_shapes.push_back(Evaluate(graph_.values[input.value].shape, sizes_).value());
    }
  }

  const DataLayout& layout() const override { return layout_; }

  Result<std::vector<Array>> ReadInputs(std::span<const int64_t> indices) override {
    constexpr uint64_t kSeedsApart = uint64_t{1} << 32;
    std::vector<Array> inputs(graph_.inputs.size());
    for (const int64_t index : indices) {
      const std::vector<Array> call = GenerateCall(graph_, sizes_, kSeedsApart * (index + 1));
      for (size_t i = 0; i < inputs.size(); ++i) {
        inputs[i].shape = call[i].shape;
        inputs[i].shape[0] = std::ssize(indices);
        inputs[i].values.insert(inputs[i].values.end(), call[i].values.begin(),
                                call[i].values.end());
      }
    }
    return inputs;
  }

  Result<std::vector<int64_t>> ReadLabels(std::span<const int64_t> /*indices*/) override {
    return std::vector<int64_t>();
  }

 private:
  Graph graph_;
  DimSizes sizes_;
  DataLayout layout_{.samples = 4, .whole_inputs = true};
};

// The batch is 1, and all else has one length. A mask over a cache and new tokens has twice that.
std::vector<DimSizes> CandidatesFor(const Graph& graph, int64_t length) {
  DimSizes even;
  for (const Port& input : graph.inputs) {
    const Shape& shape = graph.values[input.value].shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis].is_name()) even.emplace(shape[axis].ToString(), axis == 0 ? 1 : length);
    }
  }
  std::vector candidates{even};
  for (const auto& [name, size] : even) {
    if (size == length) candidates.emplace_back(even)[name] *= 2;
  }
  return candidates;
}

}  // namespace

std::vector<Array> GenerateCall(const Graph& graph, const DimSizes& sizes, uint64_t seed) {
  std::vector<Array> inputs;
  for (const Port& port : graph.inputs) {
    const Value& value = graph.values[port.value];
    const int64_t count = ElementCount(value.shape).Evaluate(sizes).value();
    Array input{Evaluate(value.shape, sizes).value()};
    input.shape.insert(input.shape.begin(), 1);
    if (port.holds_integers()) {
      input.values = format::GenerateIntegers(seed, inputs.size(), count, port.index_limit);
    } else {
      for (const int8_t code : format::GenerateInput(seed, inputs.size(), count)) {
        input.values.push_back(Dequantize(code, value.grid.value_or(format::kFloatInputGrid)));
      }
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

Result<DimSizes> FindWorkingSizes(const Graph& float_graph) {
  const std::unique_ptr<Engine> engine = MakeTorchEngine(float_graph);
  Status first_failure;
  for (const int64_t length : {16, 2, 224}) {
    for (DimSizes& sizes : CandidatesFor(float_graph, length)) {
      const Status status = engine->Run(GenerateCall(float_graph, sizes, /*seed=*/0)).status();
      if (status.ok()) return std::move(sizes);
      if (first_failure.ok()) first_failure = status;
    }
  }
  return InvalidArgument(
      fmt::format("no usual sizes suit the model ({}); pass --data, or fix them with --dim",
                  first_failure.message()));
}

Result<DimSizes> ChooseDefaultSizes(const Graph& float_graph, const DimSizes& of_data) {
  for (const Port& input : float_graph.inputs) {
    if (ElementCount(float_graph.values[input.value].shape).Evaluate(of_data).value_or(0) == 0) {
      return FindWorkingSizes(float_graph);
    }
  }
  return of_data;
}

std::unique_ptr<Dataset> MakeGeneratedData(const Graph& graph, const DimSizes& sizes) {
  return std::make_unique<GeneratedData>(graph, sizes);
}

}  // namespace tare
