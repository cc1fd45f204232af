#include "models/importing/movement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <vector>

#include "models/importing/padding.h"
#include "models/tflite/nearest.h"
#include "models/tflite/operators.h"

namespace tare::importing::from_tflite {
namespace {

Result<Tensor> ImportConcatenation(const TfliteNode& node) {
  const auto options = node.Options<tflite::ConcatenationOptions>();
  return Activate(node, options.fused_activation_function,
                  EmitConcat(node, node.AllInputs(), options.axis));
}

Result<Tensor> ImportPack(const TfliteNode& node) {
  const int64_t axis = node.Options<tflite::PackOptions>().axis;
  std::vector<Tensor> parts = node.AllInputs();
  for (Tensor& part : parts) {
    TARE_ASSIGN_OR_RETURN(part, EmitUnsqueeze(node, part, {axis}));
  }
  return EmitConcat(node, parts, axis);
}

Result<Tensor> ImportPad(const TfliteNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const Sizes pairs, node.Ints(1));
  if (pairs.size() != 2 * x.shape.size()) {
    return InvalidModel(fmt::format("its pads {} are not for {}", pairs, ToString(x.shape)));
  }
  Sizes before;
  Sizes after;
  for (size_t i = 0; i < pairs.size(); ++i) (i % 2 == 0 ? before : after).push_back(pairs[i]);
  if (node.code == Code::MIRROR_PAD) {
    const bool reflects =
        node.Options<tflite::MirrorPadOptions>().mode == tflite::MirrorPadMode::REFLECT;
    return EmitPad(node, x, before, after, 0, reflects ? PadMode::kReflect : PadMode::kSymmetric);
  }
  TARE_ASSIGN_OR_RETURN(const float value, node.Scalar(2, 0));
  return EmitPad(node, x, before, after, value);
}

Result<Tensor> ImportReshape(const TfliteNode& node) {
  // As in LiteRT, the options count unless input 1 is a vector.
  if (node.Has(1) && node.input(1).rank() == 1) {
    TARE_ASSIGN_OR_RETURN(const Shape shape, node.Dims(1));
    return EmitOpenReshape(node, node.input(0), shape);
  }
  const std::vector<int32_t> sizes = node.Options<tflite::ReshapeOptions>().new_shape;
  // Old converters wrote [0] for a scalar.
  const bool is_scalar = sizes == std::vector{0};
  return EmitOpenReshape(node, node.input(0),
                         is_scalar ? Shape() : Shape(sizes.begin(), sizes.end()));
}

Result<Tensor> ImportSqueeze(const TfliteNode& node) {
  const std::vector<int32_t> axes = node.Options<tflite::SqueezeOptions>().squeeze_dims;
  if (axes.empty() && !Evaluate(node.input(0).shape)) {
    return node.NeedsSizes("squeezing without axes", node.input(0).shape);
  }
  return EmitSqueeze(node, node.input(0), Sizes(axes.begin(), axes.end()));
}

Result<Tensor> ImportExpandDims(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes axes, node.Ints(1));
  return EmitUnsqueeze(node, node.input(0), axes);
}

Result<Tensor> ImportTranspose(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes axes, node.Ints(1));
  return EmitStatedTranspose(node, node.input(0), axes);
}

Result<Tensor> ImportDepthToSpace(const TfliteNode& node) {
  return EmitDepthToSpace(node, node.input(0),
                          node.Options<tflite::DepthToSpaceOptions>().block_size,
                          BlockOrder::kChannelLast);
}

Result<Tensor> ImportSpaceToDepth(const TfliteNode& node) {
  return EmitSpaceToDepth(node, node.input(0),
                          node.Options<tflite::SpaceToDepthOptions>().block_size,
                          BlockOrder::kChannelLast);
}

Result<ImageResize> ReadResize(const TfliteNode& node, const auto& options) {
  TARE_ASSIGN_OR_RETURN(const Shape sizes, node.Dims(1));
  if (sizes.size() != 2)
    return InvalidModel(fmt::format("its size is {}, not a height and a width", ToString(sizes)));
  if (options.align_corners && options.half_pixel_centers) {
    return InvalidModel("it has both align_corners and half_pixel_centers");
  }
  ResizeAxis axis{options.half_pixel_centers ? Coordinates::kHalfPixel : Coordinates::kAsymmetric};
  if (options.align_corners) axis.coordinates = Coordinates::kAlignCorners;
  return ImageResize{sizes[0], sizes[1], axis, axis};
}

Result<Tensor> ImportResizeBilinear(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const ImageResize resize,
                        ReadResize(node, node.Options<tflite::ResizeBilinearOptions>()));
  return node.Emit(ResizeBilinear{resize}, {node.input(0)});
}

// A scale that is a shade larger sends the positions on a border to the earlier pixel, as
// LiteRT's rounding does for some sizes.
void FollowLiteRt(ResizeAxis& axis, const Dim& from, const Dim& to) {
  constexpr int64_t kLargestChecked = 1 << 16;
  if (!(from * to).is_static() || from.factor() < 1 || to.factor() > kLargestChecked) return;
  const auto others = [&](const ResizeAxis& tried) {
    return tflite::CountOtherPixels(tried, tflite::RuleFor(axis.coordinates), axis.coordinates,
                                    from.factor(), to.factor());
  };
  const float ratio = static_cast<float>(to.factor()) / static_cast<float>(from.factor());
  const ResizeAxis larger{axis.coordinates, std::nextafter(ratio, INFINITY)};
  if (others(larger) < others(axis)) axis = larger;
}

Result<Tensor> ImportResizeNearest(const TfliteNode& node) {
  const Tensor& x = node.input(0);
  TARE_RETURN_IF_ERROR(ExpectImage(x.shape));
  TARE_ASSIGN_OR_RETURN(ImageResize resize,
                        ReadResize(node, node.Options<tflite::ResizeNearestNeighborOptions>()));
  FollowLiteRt(resize.rows, x.shape[1], resize.height);
  FollowLiteRt(resize.columns, x.shape[2], resize.width);
  return node.Emit(ResizeNearest{resize, tflite::RuleFor(resize.rows.coordinates)}, {x});
}

constexpr auto kMovementOperators = std::to_array<Operator>({
    {Code::CONCATENATION, ImportConcatenation, 1, Variable::kAll},
    {Code::DEPTH_TO_SPACE, ImportDepthToSpace},
    {Code::EXPAND_DIMS, ImportExpandDims, 2},
    {Code::MIRROR_PAD, ImportPad, 2},
    {Code::PACK, ImportPack, 1, Variable::kAll},
    {Code::PAD, ImportPad, 2},
    {Code::PADV2, ImportPad, 2},
    {Code::RESHAPE, ImportReshape},
    {Code::RESIZE_BILINEAR, ImportResizeBilinear, 2},
    {Code::RESIZE_NEAREST_NEIGHBOR, ImportResizeNearest, 2},
    {Code::SPACE_TO_DEPTH, ImportSpaceToDepth},
    {Code::SQUEEZE, ImportSqueeze},
    {Code::TRANSPOSE, ImportTranspose, 2},
});

}  // namespace

std::span<const Operator> MovementOperators() { return kMovementOperators; }

}  // namespace tare::importing::from_tflite
