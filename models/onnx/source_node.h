#ifndef TARE_MODELS_ONNX_SOURCE_NODE_H_
#define TARE_MODELS_ONNX_SOURCE_NODE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "models/graph/graph.h"
#include "models/onnx/literal.h"
#include "sdk/base/errors.h"

namespace tare::onnx_import {

// A tensor of the source model: a literal, or else a value of the graph.
struct Tensor {
  std::string name;
  Shape shape;
  std::shared_ptr<const Literal> literal;
  ValueId value = 0;

  static Tensor Of(Literal literal, std::string name = "");
  int32_t rank() const { return static_cast<int32_t>(shape.size()); }
};

// Tensors and lists of floats are literals.
using Attribute = std::variant<int64_t, float, std::string, Sizes, Literal>;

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
  // For an attribute that has no effect on inference in float.
  void Ignore(const std::string& name) { unread_.erase(name); }

  const std::set<std::string>& unread() const { return unread_; }

 private:
  std::map<std::string, Attribute, std::less<>> values_;
  std::set<std::string> unread_;
};

// The graph under construction.
struct Target {
  Graph graph;
  // The names that some tensor has as a whole axis, so that running learns them.
  std::set<std::string> learned_dims;
};

// One node of the source model, as its import function sees it. ONNX's schema
// has vouched for the required inputs and attributes. Errors do not name the
// node.
struct SourceNode {
  std::string name;
  std::string output_name;
  int opset = 0;
  std::vector<std::optional<Tensor>> inputs;
  Attributes attributes;
  Target* target = nullptr;

  bool Has(size_t index) const { return index < inputs.size() && inputs[index].has_value(); }
  const Tensor& input(size_t index) const { return inputs.at(index).value(); }

  // Read an input that must be a constant of that kind.
  Result<std::vector<float>> Floats(size_t index) const;
  Result<float> Scalar(size_t index, float absent) const;
  Result<std::vector<Dim>> Dims(size_t index) const;
  Result<Sizes> Ints(size_t index) const;
  // The attribute `axes` before opset `input_since`, and then input 1.
  Result<Sizes> Axes(int input_since);

  // Appends an operator. Literals among the operands become constants.
  Result<Tensor> Emit(Op op, const std::vector<Tensor>& operands) const;
  // These two fold literals, and emit nothing if nothing changes.
  Result<Tensor> EmitReshape(const Tensor& x, const Shape& shape) const;
  Result<Tensor> EmitTranspose(const Tensor& x, const std::vector<int32_t>& permutation) const;

  // The error for `what` needing the sizes of `dims`: says what to pin.
  Status NeedsSizes(std::string_view what, const Shape& dims) const;
};

// Counts a negative axis from the end.
Result<int32_t> ResolveAxis(int64_t axis, int32_t rank);
// The same, sorted. Refuses a repeated axis.
Result<std::vector<int32_t>> ResolveAxes(const Sizes& axes, int32_t rank);

// The permutation that moves `axis` to the end.
std::vector<int32_t> MoveToEnd(int32_t axis, int32_t rank);

}  // namespace tare::onnx_import

#endif  // TARE_MODELS_ONNX_SOURCE_NODE_H_
