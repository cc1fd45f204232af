#include "models/onnx/describe.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "models/importing/constant.h"
#include "models/onnx/element_types.h"
#include "models/onnx/functions.h"
#include "models/onnx/model_file.h"
#include "models/onnx/operators.h"
#include "models/onnx/squeeze.h"
#include "models/onnx/subgraphs.h"
#include "models/onnx/tensor_proto.h"

namespace tare::importing::from_onnx {
namespace {

// What the nodes of one graph need to know of it.
struct Scope {
  int opset = 0;
  std::filesystem::path folder;
  // Whether the model holds such numbers. If not, a cast to them is meant to round.
  bool has_half_precision = false;
  ElementTypes types;
  // The tensors of integers that are only read as the real numbers that they stand for.
  std::set<std::string> codes;
};

SourceGraph DescribeIn(const onnx::GraphProto& proto, Scope scope);

std::string TypeOf(const onnx::NodeProto& proto) {
  const bool is_alias =
      proto.domain() == "com.microsoft" && proto.op_type().ends_with("uantizeLinear");
  return (IsStandardDomain(proto.domain()) || is_alias ? "" : proto.domain() + ".") +
         proto.op_type();
}

// `node` has the captured tensors after its own inputs.
Body BodyOf(const onnx::GraphProto& proto, const onnx::NodeProto& owner, const SourceNode& node,
            const Scope& outer) {
  const std::vector<std::string> all = FindCaptures(owner);
  const std::vector<std::string> names = FindCaptures(proto);
  Scope scope{outer.opset, outer.folder, outer.has_half_precision};
  std::vector<Tensor> captured;
  for (const std::string& name : names) {
    captured.push_back(
        node.input(owner.input_size() + (std::ranges::lower_bound(all, name) - all.begin())));
    scope.types[name] = ToDataType(captured.back().type);
  }
  auto graph = std::make_shared<SourceGraph>(DescribeIn(proto, std::move(scope)));
  for (const std::string& name : names) graph->inputs.push_back({name, Shape()});
  return [graph, captured, node](std::vector<Tensor> arguments) {
    arguments.insert(arguments.end(), captured.begin(), captured.end());
    return ImportBody(*graph, node, arguments);
  };
}

Result<Tensor> ImportFunction(const onnx::NodeProto& proto, const Scope& outer,
                              const SourceNode& node) {
  TARE_ASSIGN_OR_RETURN(const FunctionBody body, BuildFunctionBody(proto, outer.opset, node));
  std::vector<Tensor> arguments;
  for (const std::optional<Tensor>& input : node.inputs) {
    if (input) arguments.push_back(*input);
  }
  return node.Share(
      ImportBody(DescribeIn(body.graph, {body.opset, outer.folder, /*has_half_precision=*/true}),
                 node, arguments));
}

// Passes on, as attributes, what an import function cannot see from its node.
Status AddContext(const onnx::NodeProto& proto, const Scope& scope, Attributes& attributes) {
  const std::string& type = proto.op_type();
  const int64_t output_type = proto.output_size() > 0 ? scope.types.at(proto.output(0)) : 0;
  if (type == "Cast" && IsHalfPrecision(output_type) && !scope.has_half_precision)
    return UnsupportedCast(Tensor{proto.input(0)});
  if (type == "If") attributes.Set("squeezes", int64_t{SqueezesIfItCan(proto) ? 1 : 0});
  if (type == "QuantizeLinear" || type.starts_with("QLinear")) {
    attributes.Set("output_dtype", output_type);
    attributes.Set(
        "is_dequantized",
        static_cast<int64_t>(proto.output_size() > 0 ? scope.codes.count(proto.output(0)) : 0));
  }
  return {};
}

Result<NodeImporter> Prepare(const onnx::NodeProto& proto,
                             const std::shared_ptr<const Scope>& scope) {
  const Operator* op = FindOperator(TypeOf(proto));
  if (op == nullptr && !HasFunctionBody(proto, scope->opset))
    return Unsupported("this operator is not supported");
  if (op == nullptr || op->required_inputs == 0)
    TARE_RETURN_IF_ERROR(CheckSchema(proto, scope->opset));
  if (op == nullptr) {
    return NodeImporter{
        Variable::kAll,
        [&proto, scope](const SourceNode& node) { return ImportFunction(proto, *scope, node); },
        /*splits=*/true};
  }
  for (int i = 0; std::cmp_less(i, op->required_inputs); ++i) {
    if (i >= proto.input_size() || proto.input(i).empty())
      return InvalidModel(fmt::format("it lacks input {}", i));
  }
  TARE_ASSIGN_OR_RETURN(Attributes attributes, ReadAttributes(proto, scope->folder));
  TARE_RETURN_IF_ERROR(CheckChoices(op->name, attributes));
  TARE_RETURN_IF_ERROR(AddContext(proto, *scope, attributes));
  auto import = [op, &proto, scope,
                 attributes = std::move(attributes)](SourceNode common) -> Result<Tensor> {
    OnnxNode node{std::move(common), scope->opset, attributes};
    for (const onnx::AttributeProto& attribute : proto.attribute()) {
      if (attribute.has_g())
        node.attributes.Set(attribute.name(), BodyOf(attribute.g(), proto, node, *scope));
    }
    node.inputs.resize(proto.input_size());
    TARE_ASSIGN_OR_RETURN(Shape unsure_axes, FollowUnsureAxes(op->name, node));
    TARE_ASSIGN_OR_RETURN(Tensor output, op->import(node));
    if (!output.literal) output.unsure_axes = std::move(unsure_axes);
    if (node.attributes.unread().empty()) return output;
    return Unsupported(
        fmt::format("its attribute '{}' is not supported", *node.attributes.unread().begin()));
  };
  return NodeImporter{op->variable, std::move(import), op->splits};
}

SourceGraph::Node DescribeNode(const onnx::NodeProto& proto,
                               const std::shared_ptr<const Scope>& scope) {
  SourceGraph::Node node{
      .name = proto.name().empty() && proto.output_size() > 0 ? proto.output(0) : proto.name(),
      .type = TypeOf(proto),
      .inputs = {proto.input().begin(), proto.input().end()},
      .outputs = {proto.output().begin(), proto.output().end()},
      .prepare = [&proto, scope] { return Prepare(proto, scope); },
      .inner_types = FindInnerTypes(proto)};
  for (const std::string& name : FindCaptures(proto)) node.inputs.push_back(name);
  if (node.type == "Shape" || node.type == "Size") node.read_inputs = 0;
  if (node.type == "CastLike") node.read_inputs = 1;
  return node;
}

std::set<std::string> FindCodes(const onnx::GraphProto& graph) {
  std::set<std::string> codes;
  std::set<std::string> others;
  for (const onnx::ValueInfoProto& output : graph.output()) others.insert(output.name());
  const auto is_code = [&](const std::string& name) {
    return codes.contains(name) && !others.contains(name);
  };
  for (const onnx::NodeProto& node : graph.node() | std::views::reverse) {
    const std::string& type = node.op_type();
    const bool passes_on = type == "Gather" && node.output_size() == 1 && is_code(node.output(0));
    for (int i = 0; i < node.input_size(); ++i) {
      const bool reads_reals = ((type == "DequantizeLinear" || passes_on) && i == 0) ||
                               (type.starts_with("QLinear") && (i == 0 || i == 3)) ||
                               (type.ends_with("Integer") && i < 2);
      (reads_reals ? codes : others).insert(node.input(i));
    }
    for (const std::string& name : FindCaptures(node)) others.insert(name);
  }
  std::erase_if(codes, [&](const std::string& name) { return others.contains(name); });
  return codes;
}

bool HoldsHalfPrecision(const onnx::GraphProto& graph) {
  const auto holds = [](const onnx::NodeProto& node) {
    return node.attribute_size() == 1 && IsHalfPrecision(node.attribute(0).t().data_type());
  };
  const auto takes = [](const onnx::ValueInfoProto& input) {
    return IsHalfPrecision(input.type().tensor_type().elem_type());
  };
  return std::ranges::any_of(graph.initializer(), IsHalfPrecision, &onnx::TensorProto::data_type) ||
         std::ranges::any_of(graph.node(), holds) || std::ranges::any_of(graph.input(), takes);
}

SourceGraph DescribeIn(const onnx::GraphProto& proto, Scope scope) {
  scope.has_half_precision = scope.has_half_precision || HoldsHalfPrecision(proto);
  scope.types = FindElementTypes(proto, std::move(scope.types));
  scope.codes = FindCodes(proto);
  const auto shared = std::make_shared<const Scope>(std::move(scope));
  SourceGraph graph;
  std::set<std::string> constants;
  for (const onnx::TensorProto& tensor : proto.initializer()) {
    constants.insert(tensor.name());
    graph.constants.push_back({tensor.name(), [&tensor, shared] {
                                 return shared->codes.contains(tensor.name())
                                            ? ReadCodes(tensor, shared->folder)
                                            : ReadTensor(tensor, shared->folder);
                               }});
  }
  for (const onnx::SparseTensorProto& tensor : proto.sparse_initializer()) {
    constants.insert(tensor.values().name());
    graph.constants.push_back(
        {tensor.values().name(), [&tensor, shared] { return ReadTensor(tensor, shared->folder); }});
  }
  for (const onnx::ValueInfoProto& input : proto.input()) {
    if (!constants.contains(input.name()))
      graph.inputs.push_back({input.name(), ReadInputShape(input)});
  }
  for (const onnx::NodeProto& node : proto.node())
    graph.nodes.push_back(DescribeNode(node, shared));
  for (const auto& [name, data_type] : shared->types) {
    if (const std::optional<ElementType> type = ToElementType(data_type)) graph.types[name] = *type;
  }
  for (const onnx::ValueInfoProto& output : proto.output()) graph.outputs.push_back(output.name());
  return graph;
}

}  // namespace

SourceGraph Describe(const onnx::GraphProto& graph, int opset,
                     const std::filesystem::path& folder) {
  SourceGraph source = DescribeIn(graph, {opset, folder});
  const std::map<std::string, int64_t> switches = FindSwitches(graph);
  for (SourceGraph::Input& input : source.inputs) {
    if (switches.contains(input.name)) input.usual_value = switches.at(input.name);
  }
  source.declared_shape = [&graph](const std::string& name) -> Result<Shape> {
    const auto found = std::ranges::find(graph.value_info(), name, &onnx::ValueInfoProto::name);
    return ReadInputShape(found == graph.value_info().end() ? onnx::ValueInfoProto() : *found);
  };
  return source;
}

}  // namespace tare::importing::from_onnx
