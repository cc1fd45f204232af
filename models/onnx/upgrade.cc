#include "models/onnx/upgrade.h"

#include <fmt/format.h>
#include <onnx/inliner/inliner.h>
#include <onnx/version_converter/convert.h>

#include <algorithm>
#include <exception>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "models/importing/limits.h"
#include "models/onnx/model_file.h"
#include "models/onnx/subgraphs.h"

namespace tare::importing::from_onnx {
namespace {

constexpr int kOldestReadOpset = 11;

// Counts nodes as they will be after inlining, which a few functions can make billions of.
class NodeCounter {
 public:
  explicit NodeCounter(const onnx::ModelProto& model) {
    for (const onnx::FunctionProto& function : model.functions())
      functions_.emplace(std::pair(function.domain(), function.name()), &function);
  }

  Status Add(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, int32_t depth = 0) {
    if (depth > 4 * kMaxDepth) return InvalidModel("its functions call each other without end");
    for (const onnx::NodeProto& node : nodes) {
      TARE_RETURN_IF_ERROR(CheckNodeCount(++count_));
      for (const onnx::AttributeProto& attribute : node.attribute())
        TARE_RETURN_IF_ERROR(Add(attribute.g().node(), depth + 1));
      for (auto [each, last] = functions_.equal_range({node.domain(), node.op_type()});
           each != last; ++each) {
        TARE_RETURN_IF_ERROR(Add(each->second->node(), depth + 1));
      }
    }
    return {};
  }

 private:
  std::multimap<std::pair<std::string, std::string>, const onnx::FunctionProto*> functions_;
  size_t count_ = 0;
};

// The converter crashes on an output that nothing defines.
Status CheckOutputs(const onnx::GraphProto& graph, bool is_nested = false) {
  const std::vector<std::string> missing =
      is_nested ? std::vector<std::string>() : FindCaptures(graph);
  if (!missing.empty()) return InvalidModel(fmt::format("nothing defines '{}'", missing[0]));
  for (const onnx::ValueInfoProto& output : graph.output()) {
    if (output.name().empty()) return InvalidModel("one of its outputs has no name");
  }
  for (const onnx::NodeProto& node : graph.node()) {
    for (const onnx::AttributeProto& attribute : node.attribute())
      TARE_RETURN_IF_ERROR(CheckOutputs(attribute.g(), /*is_nested=*/true));
  }
  return {};
}

void SetText(onnx::NodeProto& node, const std::string& name, const std::string& text) {
  auto& attributes = *node.mutable_attribute();
  const auto found = std::ranges::find(attributes, name, &onnx::AttributeProto::name);
  onnx::AttributeProto& attribute = found == attributes.end() ? *node.add_attribute() : *found;
  attribute.set_name(name);
  attribute.set_type(onnx::AttributeProto::STRING);
  attribute.set_s(text);
}

// The converter may leave a Resize with the new defaults, which sample elsewhere.
void KeepOldSampling(onnx::GraphProto& graph) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) KeepOldSampling(*attribute.mutable_g());
    }
    if (node.op_type() != "Resize") continue;
    SetText(node, "coordinate_transformation_mode", "asymmetric");
    SetText(node, "nearest_mode", "simple");
  }
}

}  // namespace

Result<int> Upgrade(onnx::ModelProto& model) {
  TARE_ASSIGN_OR_RETURN(const int opset, ReadOpset(model));
  TARE_RETURN_IF_ERROR(NodeCounter(model).Add(model.graph().node()));
  try {
    if (model.functions_size() > 0) onnx::inliner::InlineLocalFunctions(model);
    if (opset >= kOldestReadOpset) return opset;
    TARE_RETURN_IF_ERROR(CheckOutputs(model.graph()));
    // In older files, the converter wants each constant to be listed as an input too.
    model.set_ir_version(std::max<int64_t>(model.ir_version(), onnx::IR_VERSION_2019_1_22));
    onnx::ModelProto converted = onnx::version_conversion::ConvertVersion(model, kOldestReadOpset);
    *model.mutable_graph() = std::move(*converted.mutable_graph());
  } catch (const std::exception& error) {
    return InvalidModel(fmt::format(
        "ONNX cannot inline its functions, or convert it from opset {}: {}", opset, error.what()));
  }
  KeepOldSampling(*model.mutable_graph());
  return kOldestReadOpset;
}

}  // namespace tare::importing::from_onnx
