#include <array>

#include "models/onnx/operators.h"
#include "models/passes/permutation.h"

namespace tare::importing::from_onnx {
namespace {

// Before opset 13, softmax runs over all axes from `axis` on, as one.
Result<Tensor> SoftmaxOverTail(const SourceNode& node, const Tensor& x, int32_t axis) {
  Shape rows(x.shape.begin(), x.shape.begin() + axis);
  rows.push_back(ElementCount(std::span(x.shape).subspan(axis)));
  TARE_ASSIGN_OR_RETURN(Tensor y, node.EmitReshape(x, rows));
  TARE_ASSIGN_OR_RETURN(y, node.Emit(Softmax{}, {y}));
  return node.EmitReshape(y, x.shape);
}

Result<Tensor> ImportSoftmax(OnnxNode& node) {
  const Tensor& x = node.input(0);
  const bool is_old = node.opset < 13;
  TARE_ASSIGN_OR_RETURN(const int32_t axis,
                        ResolveAxis(node.attributes.Int("axis", is_old ? 1 : -1), x.rank()));
  if (is_old) return SoftmaxOverTail(node, x, axis);
  const Permutation to_end = MoveToEnd(axis, x.rank());
  TARE_ASSIGN_OR_RETURN(Tensor y, node.EmitTranspose(x, to_end));
  TARE_ASSIGN_OR_RETURN(y, node.Emit(Softmax{}, {y}));
  return node.EmitTranspose(y, Inverse(to_end));
}

constexpr auto kSoftmaxOperators = std::to_array<Operator>({{"Softmax", ImportSoftmax}});

}  // namespace

std::span<const Operator> SoftmaxOperators() { return kSoftmaxOperators; }

}  // namespace tare::importing::from_onnx
