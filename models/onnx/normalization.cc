#include <array>
#include <span>

#include "models/importing/elementwise.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

// Over all axes from one on.
template <bool kCenters>
Result<Tensor> ImportNormalization(OnnxNode& node) {
  node.attributes.Ignore("stash_type");
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(node.attributes.Int("axis", -1), x.rank()));
  Shape rows(x.shape.begin(), x.shape.begin() + axis);
  rows.push_back(ElementCount(std::span(x.shape).subspan(axis)));
  TARE_ASSIGN_OR_RETURN(Tensor y, node.EmitReshape(x, rows));
  TARE_ASSIGN_OR_RETURN(
      y, node.Emit(Normalize{node.attributes.Float("epsilon", 1e-5f), kCenters}, {y}));
  TARE_ASSIGN_OR_RETURN(y, node.EmitReshape(y, x.shape));
  TARE_ASSIGN_OR_RETURN(y, EmitBinary(node, Function::kMultiply, y, node.input(1)));
  if (!node.Has(2)) return y;
  return EmitBinary(node, Function::kAdd, y, node.input(2));
}

constexpr auto kNormalizationOperators = std::to_array<Operator>({
    {"LayerNormalization", ImportNormalization<true>, Variable::kAll},
    {"RMSNormalization", ImportNormalization<false>, Variable::kAll},
});

}  // namespace

std::span<const Operator> NormalizationOperators() { return kNormalizationOperators; }

}  // namespace tare::importing::from_onnx
