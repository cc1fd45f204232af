#include "models/importing/reduction.h"

#include "models/importing/constant.h"
#include "models/importing/elementwise.h"
#include "models/importing/movement.h"
#include "models/passes/permutation.h"

namespace tare::importing {

Result<Tensor> EmitReduction(const SourceNode& node, Statistic statistic, const Tensor& x,
                             const std::vector<int32_t>& axes, bool keep_dims) {
  if (axes.empty()) return x;
  const Reduction over{axes, keep_dims};
  if (statistic == Statistic::kMax) return node.Emit(Reduce{over, ReduceFunction::kMax}, {x});
  if (statistic == Statistic::kMin) return node.Emit(Reduce{over, ReduceFunction::kMin}, {x});
  if (statistic == Statistic::kSum) return node.Emit(Reduce{over, ReduceFunction::kSum}, {x});
  if (!x.holds_integers()) return node.Emit(Mean{over}, {x});
  TARE_ASSIGN_OR_RETURN(const Tensor wide, EmitCast(node, x, ElementType::kInt64));
  TARE_ASSIGN_OR_RETURN(const Tensor sum, node.Emit(Reduce{over, ReduceFunction::kSum}, {wide}));
  return EmitBinary(node, Function::kDivide, sum, ScalarOf(ElementCount(Permuted(x.shape, axes))));
}

Result<Tensor> EmitScan(const SourceNode& node, const Tensor& x, int64_t stated_axis,
                        bool exclusive, bool reverse) {
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, x.rank()));
  return node.Emit(Scan{axis, exclusive, reverse}, {x});
}

Result<Tensor> EmitArgMax(const SourceNode& node, int64_t stated_axis, bool keep_dims, bool last) {
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, node.input(0).rank()));
  TARE_ASSIGN_OR_RETURN(const Tensor y, node.Emit(ArgMax{axis, last}, {node.input(0)}));
  return keep_dims ? y : EmitSqueeze(node, y, {axis});
}

}  // namespace tare::importing
