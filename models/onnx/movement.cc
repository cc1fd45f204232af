#include "models/importing/movement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <string>

#include "models/importing/constant.h"
#include "models/importing/padding.h"
#include "models/onnx/operators.h"
#include "models/onnx/window.h"
#include "models/passes/permutation.h"

namespace tare::importing::from_onnx {
namespace {

Result<Tensor> ImportConcat(OnnxNode& node) {
  return EmitConcat(node, node.AllInputs(), node.attributes.Int("axis", 0));
}

Result<Tensor> ImportPad(OnnxNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const Shape pads, node.Dims(1));
  const Permutation all_axes = IdentityPermutation(x.rank());
  Sizes axes(all_axes.begin(), all_axes.end());
  if (node.Has(3)) {
    TARE_ASSIGN_OR_RETURN(axes, node.Ints(3));
    TARE_RETURN_IF_ERROR(ResolveAxes(axes, x.rank()).status());
  }
  if (pads.size() != 2 * axes.size()) {
    return InvalidModel(fmt::format("its pads {} are not for the axes {} of {}", ToString(pads),
                                    axes, ToString(x.shape)));
  }
  Shape before(x.rank(), 0);
  Shape after(x.rank(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(axes[i], x.rank()));
    before[axis] = pads[i];
    after[axis] = pads[axes.size() + i];
  }
  const std::optional<std::string> mode = node.attributes.Find<std::string>("mode");
  if (mode == "reflect") return EmitPadBy(node, x, before, after, 0, PadMode::kReflect);
  if (mode == "edge") return EmitPadBy(node, x, before, after, 0, PadMode::kEdge);
  if (mode == "wrap") return EmitPadBy(node, x, before, after, 0, PadMode::kWrap);
  TARE_ASSIGN_OR_RETURN(const float value, node.Scalar(2, 0));
  if (x.holds_integers() && node.Has(2)) {
    TARE_ASSIGN_OR_RETURN(const int64_t integer, node.Int(2));
    // A layer holds its padding as a float.
    if (Truncate(value, x.type) != integer)
      return Unsupported(fmt::format("it pads with {}, which float32 cannot hold", integer));
  }
  return EmitPadBy(node, x, before, after, value, PadMode::kConstant);
}

Result<Tensor> ImportReshape(OnnxNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(Shape shape, node.Dims(1));
  if (node.attributes.Int("allowzero", 0) == 0) {
    for (size_t axis = 0; axis < std::min(shape.size(), x.shape.size()); ++axis) {
      if (shape[axis] == 0) shape[axis] = x.shape[axis];
    }
  }
  return EmitOpenReshape(node, x, shape);
}

Result<Tensor> ImportFlatten(OnnxNode& node) {
  const Tensor& x = node.input(0);
  int64_t axis = node.attributes.Int("axis", 1);
  if (axis != x.rank()) {
    TARE_ASSIGN_OR_RETURN(axis, ResolveAxis(axis, x.rank()));
  }
  const std::span shape(x.shape);
  return node.EmitReshape(x, {ElementCount(shape.first(axis)), ElementCount(shape.subspan(axis))});
}

Result<Tensor> ImportSqueeze(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes axes, node.Axes(13));
  return EmitSqueeze(node, node.input(0), axes);
}

Result<Tensor> ImportUnsqueeze(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes axes, node.Axes(13));
  return EmitUnsqueeze(node, node.input(0), axes);
}

Result<Tensor> ImportTranspose(OnnxNode& node) {
  const Tensor& x = node.input(0);
  Sizes reversed(x.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return EmitStatedTranspose(node, x, node.attributes.Find<Sizes>("perm").value_or(reversed));
}

// Runs `emit` on input 0 as NHWC, so that its Transposes cancel those of the layers around it.
Result<Tensor> MoveBlocks(OnnxNode& node, const auto& emit) {
  TARE_RETURN_IF_ERROR(ExpectImage(node.input(0).shape));
  const BlockOrder order = node.attributes.Find<std::string>("mode") == "CRD"
                               ? BlockOrder::kChannelFirst
                               : BlockOrder::kChannelLast;
  TARE_ASSIGN_OR_RETURN(const Tensor x, ToNhwc(node));
  TARE_ASSIGN_OR_RETURN(const Tensor y, emit(node, x, node.attributes.Int("blocksize", 0), order));
  return node.EmitTranspose(y, {0, 3, 1, 2});
}

Result<Tensor> ImportDepthToSpace(OnnxNode& node) { return MoveBlocks(node, EmitDepthToSpace); }

Result<Tensor> ImportSpaceToDepth(OnnxNode& node) { return MoveBlocks(node, EmitSpaceToDepth); }

Result<Tensor> ImportIdentity(OnnxNode& node) { return node.input(0); }

Result<Tensor> ImportDropout(OnnxNode& node) {
  node.attributes.Ignore("ratio");
  node.attributes.Ignore("seed");
  TARE_ASSIGN_OR_RETURN(const Sizes training, node.Ints(2));
  if (!training.empty() && training[0] != 0) {
    return Unsupported("it is in training mode; export the model in evaluation mode");
  }
  if (node.output_index == 0) return node.input(0);
  return Symbol(node, ScalarOf(1)).To(ElementType::kBool).Expanded(node.input(0).shape).result();
}

constexpr auto kMovementOperators = std::to_array<Operator>({
    {"Concat", ImportConcat, Variable::kAll},
    {"DepthToSpace", ImportDepthToSpace},
    {"Dropout", ImportDropout, Variable::kFirst, /*splits=*/true},
    {"Flatten", ImportFlatten},
    {"Identity", ImportIdentity},
    {"Pad", ImportPad},
    {"Reshape", ImportReshape},
    {"SpaceToDepth", ImportSpaceToDepth},
    {"Squeeze", ImportSqueeze},
    {"Transpose", ImportTranspose},
    {"Unsqueeze", ImportUnsqueeze},
});

}  // namespace

std::span<const Operator> MovementOperators() { return kMovementOperators; }

}  // namespace tare::importing::from_onnx
