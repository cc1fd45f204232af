#include "models/onnx/import.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "models/onnx/model_file.h"
#include "models/onnx/operators.h"
#include "models/onnx/tensor_proto.h"

namespace tare::onnx_import {
namespace {

std::string NodeName(const onnx::NodeProto& node) {
  return node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
}

std::string Describe(const onnx::NodeProto& node) {
  return fmt::format("node '{}' ({}{})", NodeName(node),
                     IsStandardDomain(node.domain()) ? "" : node.domain() + ".", node.op_type());
}

Status CheckNotQuantized(const onnx::GraphProto& source) {
  for (const onnx::NodeProto& node : source.node()) {
    const std::string& op = node.op_type();
    if (op.find("uantizeLinear") != std::string::npos || op.starts_with("QLinear") ||
        op.ends_with("Integer") || op == "MatMulNBits") {
      return Unsupported(
          fmt::format("it is already quantized, as {} shows; use the float model", Describe(node)));
    }
  }
  return {};
}

// Walks the nodes in order. An unsupported one leaves its outputs unknown; the
// nodes that read those get every check that needs no shape.
class Importer {
 public:
  Importer(const onnx::GraphProto& source, int opset, std::filesystem::path folder)
      : source_(source), opset_(opset), folder_(std::move(folder)) {}

  Result<Graph> Run(const DimSizes& pinned) && {
    TARE_RETURN_IF_ERROR(AddInputs(source_, pinned, target_));
    for (const Port& input : target_.graph.inputs) {
      const Tensor tensor{input.name, target_.graph.values[input.value].shape, nullptr,
                          input.value};
      TARE_RETURN_IF_ERROR(Define(input.name, {tensor, true}));
    }
    FindNeeded();
    for (const auto& tensor : source_.initializer()) {
      TARE_RETURN_IF_ERROR(AddInitializer(tensor.name(), tensor));
    }
    for (const auto& tensor : source_.sparse_initializer()) {
      TARE_RETURN_IF_ERROR(AddInitializer(tensor.values().name(), tensor));
    }
    for (const onnx::NodeProto& node : source_.node()) {
      TARE_RETURN_IF_ERROR(At(Describe(node), Visit(node)));
    }
    if (!refusals_.empty()) {
      return Unsupported(fmt::format("{} {} not supported:\n  {}", refusals_.size(),
                                     refusals_.size() == 1 ? "node is" : "nodes are",
                                     fmt::join(refusals_, "\n  ")));
    }
    TARE_RETURN_IF_ERROR(AddOutputs());
    Prune(target_.graph);
    return std::move(target_.graph);
  }

 private:
  struct Entry {
    // Empty if an unsupported node is upstream.
    std::optional<Tensor> tensor;
    // Whether its elements depend on those of the model's inputs.
    bool varies = false;
  };

  // Does not rely on the order of the nodes, which is checked later.
  void FindNeeded() {
    for (const onnx::NodeProto& node : source_.node()) {
      for (const std::string& output : node.output()) producers_.emplace(output, &node);
    }
    std::vector<std::string> pending;
    for (const onnx::ValueInfoProto& output : source_.output()) pending.push_back(output.name());
    while (!pending.empty()) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      if (name.empty() || !needed_.insert(name).second || !producers_.contains(name)) continue;
      const auto& inputs = producers_.at(name)->input();
      pending.insert(pending.end(), inputs.begin(), inputs.end());
    }
  }

  Status Define(const std::string& name, Entry entry) {
    if (entry.tensor) entry.tensor->name = name;
    if (entries_.emplace(name, std::move(entry)).second) return {};
    return InvalidModel(fmt::format("the tensor '{}' is defined twice", name));
  }

  Status AddInitializer(const std::string& name, const auto& tensor) {
    if (!needed_.contains(name)) return {};
    Result<Literal> literal = At(fmt::format("constant '{}'", name), ReadTensor(tensor, folder_));
    if (literal.ok()) return Define(name, {Tensor::Of(*std::move(literal))});
    return literal.status();
  }

  Status CheckDefined(const std::string& name) const {
    if (entries_.contains(name)) return {};
    if (!producers_.contains(name)) return InvalidModel(fmt::format("nothing defines '{}'", name));
    return InvalidModel(
        fmt::format("it reads '{}' before {} computes it; sort the nodes topologically", name,
                    Describe(*producers_.at(name))));
  }

  bool Varies(const std::string& name) const { return !name.empty() && entries_.at(name).varies; }

  Status Visit(const onnx::NodeProto& node) {
    const auto is_needed = [&](const std::string& name) { return needed_.contains(name); };
    if (std::ranges::none_of(node.output(), is_needed)) return {};
    Entry entry;
    for (const std::string& input : node.input()) {
      if (!input.empty()) TARE_RETURN_IF_ERROR(CheckDefined(input));
      entry.varies = entry.varies || Varies(input);
    }
    if (node.op_type() == "Shape" || node.op_type() == "Size") entry.varies = false;
    if (node.op_type() == "CastLike" && node.input_size() > 0) entry.varies = Varies(node.input(0));

    Result<std::optional<Tensor>> output = Import(node);
    if (output.ok()) {
      entry.tensor = *std::move(output);
      if (entry.tensor) entry.varies = !entry.tensor->literal;
    } else if (output.status().code() == StatusCode::kUnsupported) {
      refusals_.push_back(At(Describe(node), output.status()).message());
    } else {
      return output.status();
    }
    for (const std::string& name : node.output()) {
      if (is_needed(name)) TARE_RETURN_IF_ERROR(Define(name, entry));
    }
    return {};
  }

  Status CheckConstantInputs(const onnx::NodeProto& node, Variable variable) const {
    int variables = 0;
    for (int i = 0; i < node.input_size(); ++i) {
      if (!Varies(node.input(i))) continue;
      if (variable == Variable::kNone) return Unsupported("it is supported only on constants");
      if (variable == Variable::kAnyOne && ++variables > 1) {
        return Unsupported("all but one of its inputs must be constants");
      }
      if ((variable == Variable::kFirst && i > 0) ||
          (variable == Variable::kAllButSecond && i == 1)) {
        return Unsupported(fmt::format("its input '{}' must be a constant", node.input(i)));
      }
    }
    return {};
  }

  // Empty if an input is unknown.
  Result<std::optional<Tensor>> Import(const onnx::NodeProto& proto) {
    const Operator* op = IsStandardDomain(proto.domain()) ? FindOperator(proto.op_type()) : nullptr;
    if (op == nullptr) {
      return Unsupported(proto.op_type() == "LogSoftmax"
                             ? "this operator is not supported; export the logits before it, which "
                               "predict the same"
                             : "this operator is not supported");
    }
    SourceNode node{NodeName(proto), proto.output(0), opset_};
    node.target = &target_;
    TARE_ASSIGN_OR_RETURN(node.attributes, ReadAttributes(proto, opset_, folder_));
    TARE_RETURN_IF_ERROR(CheckChoices(op->name, node.attributes));
    TARE_RETURN_IF_ERROR(CheckConstantInputs(proto, op->variable));
    for (int i = 1; i < proto.output_size(); ++i) {
      if (!needed_.contains(proto.output(i))) continue;
      return Unsupported(
          fmt::format("only its first output is supported, not '{}'", proto.output(i)));
    }
    for (const std::string& input : proto.input()) {
      node.inputs.push_back(input.empty() ? std::nullopt : entries_.at(input).tensor);
      if (!input.empty() && !node.inputs.back()) return std::nullopt;
    }
    TARE_ASSIGN_OR_RETURN(Tensor output, op->import(node));
    if (!node.attributes.unread().empty()) {
      return Unsupported(
          fmt::format("its attribute '{}' is not supported", *node.attributes.unread().begin()));
    }
    return output;
  }

  Status AddOutputs() {
    if (source_.output().empty()) return InvalidModel("it has no output");
    std::unordered_set<std::string> names;
    for (const onnx::ValueInfoProto& output : source_.output()) {
      const std::string where = fmt::format("output '{}'", output.name());
      TARE_RETURN_IF_ERROR(At(where, CheckDefined(output.name())));
      if (!names.insert(output.name()).second) return InvalidModel(where + " is listed twice");
      const std::optional<Tensor>& tensor = entries_.at(output.name()).tensor;
      if (!tensor || tensor->literal) {
        return Unsupported(where + " is a constant; export the model without it");
      }
      target_.graph.outputs.push_back({output.name(), tensor->value});
    }
    return {};
  }

  const onnx::GraphProto& source_;
  int opset_;
  std::filesystem::path folder_;
  Target target_;
  std::unordered_map<std::string, const onnx::NodeProto*> producers_;
  std::unordered_set<std::string> needed_;
  std::unordered_map<std::string, Entry> entries_;
  std::vector<std::string> refusals_;
};

Result<Graph> ImportFile(const std::filesystem::path& path, const DimSizes& pinned,
                         int64_t* external_bytes) {
  onnx::ModelProto model;
  TARE_RETURN_IF_ERROR(ReadModel(path, model));
  TARE_ASSIGN_OR_RETURN(const int opset, ReadOpset(model));
  TARE_RETURN_IF_ERROR(CheckNotQuantized(model.graph()));
  TARE_ASSIGN_OR_RETURN(Graph graph,
                        Importer(model.graph(), opset, path.parent_path()).Run(pinned));
  for (const auto& entry : model.metadata_props()) graph.metadata[entry.key()] = entry.value();
  if (external_bytes != nullptr)
    *external_bytes = CountExternalBytes(model.graph(), path.parent_path());
  return graph;
}

}  // namespace
}  // namespace tare::onnx_import

namespace tare {

Result<Graph> ImportOnnx(const std::filesystem::path& path, const DimSizes& pinned,
                         int64_t* external_bytes) {
  return At(path.string(), onnx_import::ImportFile(path, pinned, external_bytes));
}

}  // namespace tare
