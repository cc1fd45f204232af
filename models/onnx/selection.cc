// The operators that select entries by their values.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "models/importing/constant.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

Result<int32_t> ReadCount(const OnnxNode& node, size_t input) {
  TARE_ASSIGN_OR_RETURN(const int64_t count, node.Has(input) ? node.Int(input) : int64_t{0});
  if (count < 1) return Unsupported("it selects nothing");
  return static_cast<int32_t>(std::min<int64_t>(count, INT32_MAX));
}

Result<Tensor> ImportTopK(OnnxNode& node) {
  // Any order is right if it is 0.
  node.attributes.Ignore("sorted");
  const Tensor& x = node.input(0);
  TopK op{.largest = node.attributes.Int("largest", 1) != 0};
  TARE_ASSIGN_OR_RETURN(op.axis, ResolveAxis(node.attributes.Int("axis", -1), x.rank()));
  TARE_ASSIGN_OR_RETURN(op.count, ReadCount(node, 1));
  return node.Share(node.EmitAll(op, {x}));
}

Result<Tensor> ImportNonZero(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Tensor mask, EmitCast(node, node.input(0), ElementType::kBool));
  return node.Emit(NonZero{}, {mask});
}

Result<Tensor> ImportNonMaxSuppression(OnnxNode& node) {
  NonMaxSuppression op{.centered = node.attributes.Int("center_point_box", 0) != 0};
  TARE_ASSIGN_OR_RETURN(op.most_per_class, ReadCount(node, 2));
  TARE_ASSIGN_OR_RETURN(op.iou_threshold, node.Scalar(3, 0));
  TARE_ASSIGN_OR_RETURN(op.score_threshold, node.Scalar(4, -INFINITY));
  return node.Emit(op, {node.input(0), node.input(1)});
}

Result<Tensor> ImportCompress(OnnxNode& node) {
  const bool is_flat = !node.attributes.Find<int64_t>("axis");
  TARE_ASSIGN_OR_RETURN(const int32_t axis, is_flat ? 0 : node.Axis(0));
  const Symbol x = is_flat ? node.In(0).Reshaped({-1}) : node.In(0);
  return x.Gathered(axis, Layer(NonZero{}, {node.In(1)}).Entry(0, 0)).result();
}

constexpr auto kSelectionOperators = std::to_array<Operator>({
    {"Compress", ImportCompress, Variable::kAll},
    {"NonMaxSuppression", ImportNonMaxSuppression, Variable::kFirstTwo},
    {"NonZero", ImportNonZero},
    {"TopK", ImportTopK, Variable::kFirst, /*splits=*/true},
});

}  // namespace

std::span<const Operator> SelectionOperators() { return kSelectionOperators; }

}  // namespace tare::importing::from_onnx
