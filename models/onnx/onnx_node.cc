#include "models/onnx/onnx_node.h"

#include <utility>

namespace tare::importing::from_onnx {

void Attributes::Set(const std::string& name, Attribute value) {
  values_.insert_or_assign(name, std::move(value));
  unread_.insert(name);
}

Result<Sizes> OnnxNode::Axes(int input_since) {
  if (opset >= input_since) return Ints(1);
  return attributes.Find<Sizes>("axes").value_or(Sizes{});
}

Result<int32_t> OnnxNode::Axis(int64_t absent, std::string_view attribute) {
  return ResolveAxis(attributes.Int(attribute, absent), input(0).rank());
}

}  // namespace tare::importing::from_onnx
