#ifndef TARE_MODELS_ONNX_ONNX_NODE_H_
#define TARE_MODELS_ONNX_ONNX_NODE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/importing/control_flow.h"
#include "models/importing/source_node.h"
#include "models/importing/symbol.h"
#include "sdk/base/errors.h"

namespace tare::importing::from_onnx {

// Tensors and lists of floats are literals, and graphs are bodies.
using Attribute =
    std::variant<int64_t, float, std::string, Sizes, Literal, std::vector<std::string>, Body>;

// A node's attributes, which remember whether they were read.
class Attributes {
 public:
  void Set(const std::string& name, Attribute value);

  template <typename T>
  std::optional<T> Find(std::string_view name) {
    const auto found = values_.find(name);
    if (found == values_.end() || !std::holds_alternative<T>(found->second)) return std::nullopt;
    unread_.erase(found->first);
    return std::get<T>(found->second);
  }
  int64_t Int(std::string_view name, int64_t absent) {
    return Find<int64_t>(name).value_or(absent);
  }
  float Float(std::string_view name, float absent) { return Find<float>(name).value_or(absent); }
  std::string Text(std::string_view name, const char* absent) {
    return Find<std::string>(name).value_or(absent);
  }
  std::vector<float> Floats(std::string_view name) {
    const std::optional<Literal> list = Find<Literal>(name);
    return list && list->floats() != nullptr ? *list->floats() : std::vector<float>();
  }
  bool Flag(std::string_view name, bool absent = false) { return Int(name, absent ? 1 : 0) != 0; }
  // For an attribute that has no effect on inference in float.
  void Ignore(const std::string& name) { unread_.erase(name); }

  const std::set<std::string>& unread() const { return unread_; }

 private:
  std::map<std::string, Attribute, std::less<>> values_;
  std::set<std::string> unread_;
};

// ONNX's schema has vouched for the required inputs and attributes.
struct OnnxNode : SourceNode {
  int opset = 0;
  Attributes attributes;

  // The attribute `axes` before opset `input_since`, and then input 1.
  Result<Sizes> Axes(int input_since);
  // The attribute of that name, as an axis of input 0.
  Result<int32_t> Axis(int64_t absent, std::string_view attribute = "axis");
  Symbol In(size_t index) const { return Input(*this, index); }
};

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_ONNX_NODE_H_
