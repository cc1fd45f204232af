#include "models/tflite/import.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/importing/rounding.h"
#include "models/importing/source_graph.h"
#include "models/tflite/dilation.h"
#include "models/tflite/model_file.h"
#include "models/tflite/names.h"
#include "models/tflite/operators.h"
#include "models/tflite/tensor.h"
#include "models/tflite/types.h"
#include "models/tflite/variables.h"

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
        IsQuantized(*file.tensors()[index]) && inputs[0] >= 0 &&
        file.tensors()[inputs[0]]->type() == tflite::TensorType::FLOAT32) {
      return Unsupported(
          "its weights are UINT8; convert the model again, with float or INT8 weights");
    }
  }
  return {};
}

SourceGraph Describe(const ModelFile& file, const Names& names);

Result<Body> BodyOf(const ModelFile& outer, int32_t index, const SourceNode& caller) {
  TARE_ASSIGN_OR_RETURN(ModelFile opened, outer.Subgraph(index));
  const auto file = std::make_shared<const ModelFile>(std::move(opened));
  const auto graph = std::make_shared<const SourceGraph>(Describe(*file, NameTensors(*file, {})));
  return [file, graph, caller](const std::vector<Tensor>& arguments) {
    return ImportBody(*graph, caller, arguments);
  };
}

// A quantized tensor stands for real numbers, on its grid.
Result<Tensor> OnGrid(const SourceNode& node, const Tensor& x, const tflite::Tensor& stored) {
  if (!IsQuantized(stored) || x.literal || x.holds_integers()) return x;
  TARE_ASSIGN_OR_RETURN(const AffineParams grid, ReadGrid(stored));
  return EmitRounding(node, x, grid);
}

// Rounds what the model is given and what the node computes, and notes the scales of its weights.
Result<Tensor> ImportOnGrids(const ModelFile& file, TfliteNode node,
                             Result<Tensor> (*import)(const TfliteNode&),
                             const std::vector<int32_t>& inputs, int32_t output) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!node.Has(i) || !IsQuantized(*file.tensors()[inputs[i]]) ||
        file.WriterOf(inputs[i]) != nullptr)
      continue;
    const tflite::Tensor& stored = *file.tensors()[inputs[i]];
    if (node.input(i).literal)
      node.target->graph.source_scales[node.input(i).name] = Items(stored.quantization()->scale());
    TARE_ASSIGN_OR_RETURN(node.inputs[i], OnGrid(node, node.input(i), stored));
  }
  TARE_ASSIGN_OR_RETURN(const Tensor y, import(node));
  // A pad has the grid of its input, and must stay next to the layer that it may fold into.
  return node.code == Code::PAD ? y : OnGrid(node, y, *file.tensors()[output]);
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
  // What they hold may have weights.
  if (code == Code::IF || code == Code::WHILE) node.inner_types = {"CONV_2D"};
  node.prepare = [=, &file, &stored]() -> Result<NodeImporter> {
    const Operator* op = FindOperator(code, file.TypeOf(stored));
    if (op == nullptr) return Unsupported("this operator is not supported");
    TARE_RETURN_IF_ERROR(CheckInputs(*op, inputs));
    if (code != Code::DEQUANTIZE) TARE_RETURN_IF_ERROR(CheckNoUnsignedWeights(file, inputs));
    if (outputs[0] < 0) return InvalidModel("it lacks its output");
    const tflite::TensorType type = file.tensors()[outputs[0]]->type();
    const auto import = dilated ? ImportDilatedConv : op->import;
    return NodeImporter{op->variable,
                        [=, &file, &stored](const SourceNode& common) {
                          const auto subgraph = [&](int32_t index) {
                            return BodyOf(file, index, common);
                          };
                          return ImportOnGrids(file, {common, code, &stored, type, subgraph},
                                               import, inputs, outputs[common.output_index]);
                        },
                        op->splits};
  };
  return node;
}

// The result refers to the file.
SourceGraph Describe(const ModelFile& file, const Names& names) {
  SourceGraph graph{.outputs = NamesOf(Items(file.graph().outputs()), names)};
  const std::vector<int32_t> inputs = Items(file.graph().inputs());
  for (const int32_t index : inputs) {
    const tflite::Tensor& tensor = *file.tensors()[index];
    graph.inputs.push_back({names[index], ReadInputShape(tensor)});
  }
  for (const tflite::Operator* op : Items(file.graph().operators())) {
    graph.nodes.push_back(Describe(file, *op, names));
  }
  for (int32_t index = 0; index < std::ssize(names); ++index) {
    const tflite::Tensor& tensor = *file.tensors()[index];
    if (const auto type = ToElementType(tensor.type()))
      graph.types[names[index]] = IsQuantized(tensor) ? ElementType::kFloat32 : *type;
    if (file.WriterOf(index) == nullptr && std::ranges::count(inputs, index) == 0) {
      graph.constants.push_back(
          {names[index], [&file, &tensor] { return ReadTensor(file, tensor); }});
    }
  }
  graph.declared_shape = [&file, names](const std::string& name) {
    return ReadInputShape(*file.tensors()[std::ranges::find(names, name) - names.begin()]);
  };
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
  Names wanted = options.outputs;
  for (const std::string& input : options.inputs)
    wanted.push_back(input.substr(0, input.rfind('=')));
  SourceGraph source = Describe(file, NameTensors(file, wanted));
  ExposeVariables(file, source);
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
