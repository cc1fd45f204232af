#include "models/importing/logic.h"

#include <utility>
#include <vector>

#include "models/importing/constant.h"
#include "models/importing/elementwise.h"
#include "models/importing/sizes.h"

namespace tare::importing {
namespace {

Result<Tensor> FoldWhere(const Tensor& condition, const Literal& a, const Literal& b) {
  if (a.elements.index() != b.elements.index()) {
    return InvalidModel("it mixes integers and floats");
  }
  TARE_ASSIGN_OR_RETURN(Sizes shape, JointShape(a.shape, b.shape));
  TARE_ASSIGN_OR_RETURN(shape, JointShape(shape, condition.literal->shape));
  TARE_ASSIGN_OR_RETURN(const Literal holds, Broadcast(*condition.literal, shape));
  TARE_ASSIGN_OR_RETURN(const Literal others, Broadcast(b, shape));
  TARE_ASSIGN_OR_RETURN(Literal result, Broadcast(a, shape));
  const auto choose = [&]<typename Elements>(Elements& chosen) {
    for (size_t i = 0; i < chosen.size(); ++i) {
      if ((*holds.dims())[i] == 0) chosen[i] = std::get<Elements>(others.elements)[i];
    }
  };
  std::visit(choose, result.elements);
  return Tensor::Of(std::move(result));
}

}  // namespace

Result<Tensor> EmitWhere(const SourceNode& node, const Tensor& condition, const Tensor& a,
                         const Tensor& b) {
  if (!condition.holds_integers()) return InvalidModel("its condition holds floats");
  TARE_ASSIGN_OR_RETURN(const Tensor holds, EmitCast(node, condition, ElementType::kBool));
  if (holds.literal && a.literal && b.literal) return FoldWhere(holds, *a.literal, *b.literal);
  return node.Emit(Select{}, {holds, a, b});
}

Result<Tensor> EmitTriangle(const SourceNode& node, const Tensor& x, const Tensor& offset,
                            bool keeps_upper) {
  if (x.rank() < 2) return InvalidModel("its input has fewer than 2 axes");
  TARE_ASSIGN_OR_RETURN(const Tensor rows,
                        EmitCount(node, x.shape.rbegin()[1], /*trailing_axes=*/1));
  TARE_ASSIGN_OR_RETURN(const Tensor columns, EmitCount(node, x.shape.back()));
  TARE_ASSIGN_OR_RETURN(const Tensor diagonal, EmitBinary(node, Function::kAdd, rows, offset));
  TARE_ASSIGN_OR_RETURN(const Tensor kept,
                        EmitBinary(node, Function::kLessOrEqual, keeps_upper ? diagonal : columns,
                                   keeps_upper ? columns : diagonal));
  return EmitWhere(node, kept, x, x.holds_integers() ? ScalarOf(0) : Tensor::Filled({}, 0, ""));
}

Result<Tensor> EmitOneHot(const Symbol& indices, const Dim& depth, int64_t stated_axis,
                          const Symbol& on, const Symbol& off) {
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, indices.rank() + 1));
  const Symbol classes = Symbol::Count(indices.node(), depth, indices.rank() - axis);
  return Where(Equal(indices.Unsqueezed({axis}), classes), on, off).result();
}

}  // namespace tare::importing
