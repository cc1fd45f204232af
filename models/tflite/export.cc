#include "models/tflite/export.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "models/exporting/lower.h"
#include "models/exporting/pin.h"
#include "models/graph/selection.h"
#include "models/quant/placement.h"
#include "models/tflite/write_operator.h"

namespace tare::exporting::to_tflite {
namespace {

// Whether the dimension is all that is named, once to a tensor, and no operator needs its size.
bool CanLeaveOpen(const Graph& graph, const std::string& name) {
  const auto is_simple = [&](const Value& value) {
    const Dim count = ElementCount(value.shape);
    return count.is_static() || count.names() == std::vector{name};
  };
  const auto slides_over_it = [&](const Node& node) {
    const Shape& shape = graph.values[node.inputs[0]].shape;
    const auto* slice = As<Slice>(node.op);
    if (TakesIndices(node.op) && !graph.values[node.inputs[1]].shape[0].is_static()) return true;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis].is_static()) continue;
      if ((TakesImages(node.op) && axis > 0) || ReadsOnlyShape(node.op) ||
          (slice != nullptr && slice->axes[axis] != SliceAxis{}))
        return true;
    }
    return false;
  };
  return std::ranges::all_of(graph.values, is_simple) &&
         std::ranges::none_of(graph.nodes, slides_over_it);
}

// Adds to `fixed` the dimensions that the file cannot leave open.
Result<Graph> FixSizes(const Graph& frozen, DimSizes& fixed) {
  const Shape& input = frozen.values[frozen.inputs[0].value].shape;
  const bool has_batch =
      !input.empty() && input[0].is_name() && !fixed.contains(input[0].ToString());
  fixed.insert(frozen.default_sizes.begin(), frozen.default_sizes.end());
  if (has_batch) {
    DimSizes others = fixed;
    others.erase(input[0].ToString());
    TARE_ASSIGN_OR_RETURN(Graph graph, Pinned(frozen, others));
    if (CanLeaveOpen(graph, input[0].ToString())) {
      fixed = others;
      return graph;
    }
  }
  return Pinned(frozen, fixed);
}

Result<std::vector<std::byte>> Write(const Graph& graph) {
  ModelWriter out(graph);
  std::vector<Tensor> tensors(graph.values.size());
  const auto fetch = [&](ValueId id) {
    const Value& value = graph.values[id];
    return value.constant ? out.Constant(FormOf(value), *value.constant) : tensors[id];
  };
  std::vector<Tensor> inputs;
  for (const Port& port : graph.inputs) {
    const Value& value = graph.values[port.value];
    inputs.push_back(tensors[port.value] = out.Add(FormOf(value)));
  }
  for (const Node& node : graph.nodes) {
    out.Begin(graph.values[node.output].name);
    std::vector<Tensor> operands;
    for (const ValueId input : ActivationInputs(node)) operands.push_back(fetch(input));
    TARE_ASSIGN_OR_RETURN(tensors[node.output], At("node '" + node.name + "'",
                                                   WriteOperator(graph, node, operands, out)));
  }
  std::vector<Tensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const Port& port : graph.outputs) outputs.push_back(fetch(port.value));
  return out.Finish(inputs, outputs);
}

}  // namespace
}  // namespace tare::exporting::to_tflite

namespace tare {

Result<exporting::Exported> ExportTflite(const Graph& frozen, const DimSizes& pinned) {
  if (HasCounts(frozen))
    return Unsupported(
        "Tare writes no sizes that depend on the data for TFLite; export the model to ONNX");
  exporting::Exported exported{.fixed = pinned};
  TARE_ASSIGN_OR_RETURN(Graph graph, exporting::to_tflite::FixSizes(frozen, exported.fixed));
  TARE_ASSIGN_OR_RETURN(graph, exporting::Lower(std::move(graph), exporting::Format::kTflite));
  TARE_ASSIGN_OR_RETURN(exported.file, exporting::to_tflite::Write(graph));
  return exported;
}

bool IsTfliteExport(std::span<const std::byte> file) {
  if (file.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return false;
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(file.data()), file.size());
  return tflite::VerifyModelBuffer(verifier) &&
         flatbuffers::GetString(tflite::GetModel(file.data())->description()) ==
             exporting::to_tflite::kDescription;
}

}  // namespace tare
