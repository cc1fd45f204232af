#include "models/tflite/import.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/importing/source_graph.h"
#include "models/tflite/dilation.h"
#include "models/tflite/model_file.h"
#include "models/tflite/names.h"
#include "models/tflite/operators.h"
#include "models/tflite/tensor.h"
#include "models/tflite/types.h"

namespace tare::importing::from_tflite {
namespace {

using Names = std::vector<std::string>;

Names NamesOf(const std::vector<int32_t>& indices, const Names& names) {
  Names found;
  for (const int32_t index : indices) found.push_back(index < 0 ? "" : names[index]);
  return found;
}

Status CheckInputs(const Operator& op, const std::vector<int32_t>& inputs) {
  const size_t present = std::ranges::find(inputs, -1) - inputs.begin();
  const size_t needed =
      std::max(op.required_inputs, op.variable == Variable::kAll ? inputs.size() : 0);
  return present < needed ? InvalidModel(fmt::format("it lacks input {}", present)) : Status();
}

// LiteRT's hybrid kernels take these for signed, whatever the file says of them.
Status CheckNoUnsignedWeights(const ModelFile& file, const std::vector<int32_t>& inputs) {
  for (const int32_t index : inputs) {
    if (index >= 0 && file.tensors()[index]->type() == tflite::TensorType::UINT8 &&
        IsQuantized(*file.tensors()[index])) {
      return Unsupported(
          "its weights are UINT8; convert the model again, with float or INT8 weights");
    }
  }
  return {};
}

SourceGraph::Node Describe(const ModelFile& file, const tflite::Operator& last,
                           const Names& names) {
  const std::optional<DilatedConv> dilated = MatchDilatedConv(file, last);
  const tflite::Operator& stored = dilated ? *dilated->conv : last;
  const std::vector<int32_t> inputs = dilated ? dilated->inputs : Items(last.inputs());
  const std::vector<int32_t> outputs = Items(last.outputs());
  const Code code = file.CodeOf(stored);
  SourceGraph::Node node{.type = file.TypeOf(stored),
                         .inputs = NamesOf(inputs, names),
                         .outputs = NamesOf(outputs, names)};
  if (!outputs.empty()) node.name = node.outputs[0];
  if (code == Code::SHAPE) node.read_inputs = 0;
  node.prepare = [=, &file, &stored]() -> Result<NodeImporter> {
    const Operator* op = FindOperator(code);
    if (op == nullptr) return Unsupported("this operator is not supported");
    TARE_RETURN_IF_ERROR(CheckInputs(*op, inputs));
    if (code != Code::DEQUANTIZE) TARE_RETURN_IF_ERROR(CheckNoUnsignedWeights(file, inputs));
    if (outputs[0] < 0) return InvalidModel("it lacks its output");
    const tflite::TensorType type = file.tensors()[outputs[0]]->type();
    const auto import = dilated ? ImportDilatedConv : op->import;
    return NodeImporter{op->variable,
                        [=, &stored](SourceNode common) {
                          return import({std::move(common), code, &stored, type});
                        },
                        op->splits};
  };
  return node;
}

// The result refers to the file.
Result<SourceGraph> Describe(const ModelFile& file, const Names& names) {
  SourceGraph graph{.outputs = NamesOf(Items(file.graph().outputs()), names)};
  const std::vector<int32_t> inputs = Items(file.graph().inputs());
  for (const int32_t index : inputs) {
    const tflite::Tensor& tensor = *file.tensors()[index];
    graph.inputs.push_back({names[index], ReadInputShape(tensor)});
  }
  for (const tflite::Operator* op : Items(file.graph().operators())) {
    graph.nodes.push_back(Describe(file, *op, names));
    if (file.CodeOf(*op) == Code::FAKE_QUANT)
      return AlreadyQuantized(graph.nodes.back().Describe());
  }
  for (int32_t index = 0; index < std::ssize(names); ++index) {
    const tflite::Tensor& tensor = *file.tensors()[index];
    if (const auto type = ToElementType(tensor.type())) graph.types[names[index]] = *type;
    if (file.WriterOf(index) == nullptr && std::ranges::count(inputs, index) == 0) {
      graph.constants.push_back(
          {names[index], [&file, &tensor] { return ReadTensor(file, tensor); }});
    } else if (IsQuantized(tensor)) {
      return AlreadyQuantized(
          fmt::format("its {} tensor '{}'", TypeName(tensor.type()), names[index]));
    }
  }
  return graph;
}

// Entries are bytes, often a FlatBuffer of their own.
std::string AsText(std::span<const std::byte> bytes) {
  std::string text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const auto is_plain = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; };
  if (std::ranges::all_of(text, is_plain)) return text;
  return fmt::format("hex:{:02x}", fmt::join(std::vector<uint8_t>(text.begin(), text.end()), ""));
}

Status KeepMetadata(const ModelFile& file, Graph& graph) {
  for (const tflite::Metadata* entry : Items(file.model().metadata())) {
    const std::string name = Text(entry->name());
    // These describe the file, not the model.
    if (name == "min_runtime_version" || name == "CONVERSION_METADATA") continue;
    TARE_ASSIGN_OR_RETURN(const std::span<const std::byte> bytes,
                          At(fmt::format("metadata '{}'", name), file.Buffer(entry->buffer())));
    graph.metadata[name] = AsText(bytes);
  }
  return {};
}

Result<Graph> ImportFile(std::span<const std::byte> bytes, const Options& options) {
  TARE_ASSIGN_OR_RETURN(const ModelFile file, ModelFile::Open(bytes));
  TARE_ASSIGN_OR_RETURN(SourceGraph source, Describe(file, NameTensors(file, options.outputs)));
  source.file_bytes = std::ssize(bytes);
  TARE_ASSIGN_OR_RETURN(Graph graph, Import(source, options));
  TARE_RETURN_IF_ERROR(KeepMetadata(file, graph));
  return graph;
}

}  // namespace
}  // namespace tare::importing::from_tflite

namespace tare {

bool HasTfliteIdentifier(std::span<const std::byte> bytes) {
  return bytes.size() >= 8 && tflite::ModelBufferHasIdentifier(bytes.data());
}

Result<Graph> ImportTflite(std::span<const std::byte> bytes, const importing::Options& options) {
  return importing::from_tflite::ImportFile(bytes, options);
}

}  // namespace tare
