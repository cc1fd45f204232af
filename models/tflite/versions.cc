#include "models/tflite/versions.h"

#include <algorithm>

namespace tare::exporting::to_tflite {
namespace {

// The version that gained int16, or 0 if none did.
int32_t VersionOfInt16(Code code) {
  using enum tflite::BuiltinOperator;
  switch (code) {
    case FULLY_CONNECTED:
      return 7;
    case DEPTHWISE_CONV_2D:
    case SUB:
    case TRANSPOSE:
      return 5;
    case ADD:
    case CONV_2D:
    case GATHER:
    case MAXIMUM:
    case MINIMUM:
    case MUL:
    case RESIZE_NEAREST_NEIGHBOR:
      return 4;
    case CONCATENATION:
    case DEQUANTIZE:
    case MAX_POOL_2D:
    case MEAN:
    case MIRROR_PAD:
    case PAD:
    case PADV2:
      return 3;
    default:
      return 0;
  }
}

int32_t VersionForShapes(Code code, const std::vector<Tensor>& inputs, const Form& output,
                         const tflite::BuiltinOptionsUnion& options) {
  using enum tflite::BuiltinOperator;
  const Tensor& x = inputs[0];
  const bool int8 = x.type == Type::INT8;
  const size_t rank = x.shape.size();
  const bool broadcasts_past_rank_4 =
      inputs.size() > 1 && x.shape != inputs[1].shape && output.shape.size() > 4;
  // Most operators gained int8 in their second version.
  const int32_t usual = int8 ? 2 : 1;
  if (x.type == Type::INT64 && (code == ADD || code == SUB || code == MUL))
    return code == MUL ? 5 : 4;
  switch (code) {
    case CONV_2D:
      if (x.shape[3] != inputs[1].shape[3]) return 6;
      return int8 ? 3 : 1;
    case DEPTHWISE_CONV_2D: {
      const auto& window = *options.AsDepthwiseConv2DOptions();
      if (int8) return 3;
      return window.dilation_h_factor > 1 || window.dilation_w_factor > 1 ? 2 : 1;
    }
    case FULLY_CONNECTED:
      // A hybrid layer, with a scale for each channel.
      if (!int8 && inputs[1].type == Type::INT8) return 12;
      return int8 ? 4 : 1;
    case MUL:
      return int8 && x.grid->scale * inputs[1].grid->scale / output.grid->scale >= 1 ? 3 : usual;
    case SUB:
    case MAXIMUM:
    case MINIMUM:
      return broadcasts_past_rank_4 ? 3 : usual;
    case DIV:
      return broadcasts_past_rank_4 ? 2 : 1;
    case TRANSPOSE:
      if (rank > 5) return 6;
      [[fallthrough]];
    case PAD:
    case PADV2:
    case STRIDED_SLICE:
      return rank > 4 ? 4 : usual;
    case RESIZE_BILINEAR:
      return options.AsResizeBilinearOptions()->half_pixel_centers ? 3 : usual;
    case RESIZE_NEAREST_NEIGHBOR: {
      const auto& resize = *options.AsResizeNearestNeighborOptions();
      return resize.half_pixel_centers || resize.align_corners ? 3 : usual;
    }
    case CAST:
      return int8 ? 3 : 1;
    case ELU:
    case HARD_SWISH:
    case LEAKY_RELU:
    case PRELU:
    case QUANTIZE:
    case RESHAPE:
      return 1;
    default:
      return usual;
  }
}

}  // namespace

int32_t VersionOf(Code code, const std::vector<Tensor>& inputs, const Form& output,
                  const tflite::BuiltinOptionsUnion& options) {
  const bool int16 = inputs[0].grid && inputs[0].type == Type::INT16;
  return std::max(VersionForShapes(code, inputs, output, options),
                  int16 ? VersionOfInt16(code) : 0);
}

}  // namespace tare::exporting::to_tflite
