#include "models/importing/weighted.h"

#include <algorithm>
#include <span>

namespace tare::importing {
namespace {

// x times a constant vector or matrix, which may have leading axes of size 1.
Result<Tensor> MultiplyByConstant(const SourceNode& node, const Tensor& x, const Tensor& constant) {
  const bool is_vector = constant.rank() == 1;
  const Shape matrix = is_vector ? Shape{constant.shape[0], 1}
                                 : Shape(constant.shape.end() - 2, constant.shape.end());
  TARE_ASSIGN_OR_RETURN(Tensor weights, node.EmitReshape(constant, matrix));
  TARE_ASSIGN_OR_RETURN(weights, node.EmitTranspose(weights, {1, 0}));
  TARE_ASSIGN_OR_RETURN(Tensor y,
                        node.Emit(FullyConnected{}, {x, weights, ZeroBias(node, weights)}));
  if (!is_vector) return y;
  return node.EmitReshape(y, Shape(y.shape.begin(), y.shape.end() - 1));
}

bool IsOneMatrix(const Tensor& constant, const Tensor& other) {
  if (!constant.literal || constant.holds_integers()) return false;
  const auto leading = std::span(constant.shape).first(std::max(constant.rank() - 2, 0));
  return ElementCount(leading) == 1 && constant.rank() <= std::max(other.rank(), 2);
}

// Integers have no kernel for it, so their products are made and then added up.
Result<Tensor> MultiplyIntegers(const SourceNode& node, const Tensor& a, const Tensor& b) {
  TARE_RETURN_IF_ERROR(InferShape(MatMul{}, {{a.shape, b.shape}}).status());
  Shape columns = a.shape;
  columns.emplace_back(1);
  Shape rows = b.shape;
  rows.insert(rows.end() - 2, 1);
  TARE_ASSIGN_OR_RETURN(const Tensor left, node.EmitReshape(a, columns));
  TARE_ASSIGN_OR_RETURN(const Tensor right, node.EmitReshape(b, rows));
  TARE_ASSIGN_OR_RETURN(const Tensor products,
                        node.Emit(IntegerArithmetic{IntegerFunction::kMultiply}, {left, right}));
  return node.Emit(Reduce{{{products.rank() - 2}}}, {products});
}

// Without weights. A vector becomes a row on the left, and a column on the right.
Result<Tensor> MultiplyActivations(const SourceNode& node, const Tensor& a, const Tensor& b) {
  TARE_ASSIGN_OR_RETURN(const Tensor left,
                        node.EmitReshape(a, a.rank() == 1 ? Shape{1, a.shape[0]} : a.shape));
  TARE_ASSIGN_OR_RETURN(const Tensor right,
                        node.EmitReshape(b, b.rank() == 1 ? Shape{b.shape[0], 1} : b.shape));
  TARE_ASSIGN_OR_RETURN(const Tensor y, a.holds_integers() ? MultiplyIntegers(node, left, right)
                                                           : node.Emit(MatMul{}, {left, right}));
  Shape shape = y.shape;
  if (a.rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return node.EmitReshape(y, shape);
}

}  // namespace

Tensor ZeroBias(const SourceNode& node, const Tensor& weights) {
  return Tensor::Filled({weights.shape[0].factor()}, 0, node.name + "/bias");
}

Result<Tensor> SwapLastAxes(const SourceNode& node, const Tensor& x) {
  if (x.rank() < 2) return x;
  return node.EmitTranspose(x, MoveToEnd(x.rank() - 2, x.rank()));
}

Result<Tensor> EmitMatMul(const SourceNode& node, const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0) return InvalidModel("one of its inputs has no axis");
  // Positions times frequencies are the angles of a rotary embedding.
  const bool makes_angles = a.shape.back() == 1 && (a.is_index || b.is_index);
  if (makes_angles || !(IsOneMatrix(a, b) || IsOneMatrix(b, a)))
    return MultiplyActivations(node, a, b);
  if (b.literal) return MultiplyByConstant(node, a, b);
  // a b = (b' a')'
  TARE_ASSIGN_OR_RETURN(const Tensor x, SwapLastAxes(node, b));
  TARE_ASSIGN_OR_RETURN(const Tensor constant, SwapLastAxes(node, a));
  TARE_ASSIGN_OR_RETURN(Tensor y, MultiplyByConstant(node, x, constant));
  if (a.rank() == 1) return y;
  return SwapLastAxes(node, y);
}

}  // namespace tare::importing
