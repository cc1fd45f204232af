#include "calib/verify/default_sizes.h"

#include <fmt/format.h>

#include <utility>

#include "calib/data/generated.h"
#include "calib/verify/engine.h"

namespace tare {
namespace {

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

}  // namespace tare
