#include "models/importing/weighted.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "models/importing/constant.h"
#include "models/importing/conv_transpose.h"
#include "models/importing/movement.h"
#include "models/importing/volume.h"
#include "models/importing/window.h"
#include "models/tflite/operators.h"
#include "models/tflite/window.h"

namespace tare::importing::from_tflite {
namespace {

Status CheckWeights(const Tensor& weights, int32_t rank) {
  if (weights.rank() == rank && ElementCount(weights.shape) != 0) return {};
  return InvalidModel(fmt::format("its weights are {}, but must have {} axes, none empty",
                                  ToString(weights.shape), rank));
}

Result<Tensor> EmitLayer(const TfliteNode& node, const Op& op, const Tensor& x,
                         const Tensor& weights, tflite::Activation activation) {
  // Some converters give the bias leading axes of size 1.
  TARE_ASSIGN_OR_RETURN(
      const Tensor bias,
      EmitOpenReshape(node, node.Has(2) ? node.input(2) : ZeroBias(node, weights), {-1}));
  return Activate(node, activation, node.Emit(op, {x, weights, bias}));
}

struct ConvParts {
  Conv conv;
  // [output channels, height, width, input channels / groups]
  Tensor weights;
  tflite::Activation activation;
};

Result<ConvParts> ReadConv(const TfliteNode& node, const Tensor& weights, const auto& options) {
  const Sizes& sizes = weights.literal->shape;
  Conv conv;
  TARE_ASSIGN_OR_RETURN(
      conv.window,
      MakeWindow(node, options.padding, {sizes[1], sizes[2]}, {options.stride_h, options.stride_w},
                 {options.dilation_h_factor, options.dilation_w_factor}));
  const Dim& channels = node.input(0).shape[3];
  if (!channels.is_static()) return node.NeedsSizes("counting its groups", {channels});
  conv.groups =
      static_cast<int32_t>(std::clamp<int64_t>(channels.factor() / sizes[3], 1, sizes[0]));
  return ConvParts{conv, weights, options.fused_activation_function};
}

Result<ConvParts> ReadConv(const TfliteNode& node) {
  TARE_RETURN_IF_ERROR(CheckWeights(node.input(1), 4));
  if (node.code == Code::CONV_2D) {
    return ReadConv(node, node.input(1), node.Options<tflite::Conv2DOptions>());
  }
  TARE_ASSIGN_OR_RETURN(const Tensor weights, node.EmitTranspose(node.input(1), {3, 1, 2, 0}));
  return ReadConv(node, weights, node.Options<tflite::DepthwiseConv2DOptions>());
}

Result<Tensor> ImportConv(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const ConvParts parts, ReadConv(node));
  return EmitLayer(node, parts.conv, node.input(0), parts.weights, parts.activation);
}

// Gives a plain window the effect of the operators around it, which work on `count` axes.
Status Dilate(const TfliteNode& node, size_t count, Window2d& window) {
  TARE_ASSIGN_OR_RETURN(const Sizes block, node.Ints(3));
  TARE_ASSIGN_OR_RETURN(Sizes pads, node.Ints(4));
  TARE_ASSIGN_OR_RETURN(const Sizes second_block, node.Ints(5));
  TARE_ASSIGN_OR_RETURN(const Sizes crops, node.Ints(6));
  TARE_RETURN_IF_ERROR(CheckWindowNumbers("block's sizes", block, count, 1));
  TARE_RETURN_IF_ERROR(CheckWindowNumbers("paddings", pads, 2 * count, 0));
  TARE_RETURN_IF_ERROR(CheckWindowNumbers("crops", crops, 2 * count, 0));
  std::ranges::transform(pads, crops, pads.begin(), std::minus());
  if (window != Window2d{{window.height.size}, {window.width.size}} || block != second_block ||
      std::ranges::min(pads) < 0) {
    return Unsupported("SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND around it do more than dilate it");
  }
  for (size_t i = 0; i < count; ++i) {
    WindowAxis& axis = i + 1 == count ? window.width : window.height;
    axis.dilation = static_cast<int32_t>(block[i]);
    axis.pad_before = static_cast<int32_t>(pads[2 * i]);
    axis.pad_after = static_cast<int32_t>(pads[(2 * i) + 1]);
  }
  return {};
}

// Inputs: the output's shape, weights, x and bias.
Result<Tensor> EmitTransposed(const TfliteNode& node,
                              const tflite::TransposeConvOptionsT& options) {
  const Tensor& weights = node.input(1);
  const Tensor& x = node.input(2);
  TARE_ASSIGN_OR_RETURN(const Shape output, node.Dims(0));
  TARE_RETURN_IF_ERROR(node.Floats(1).status());
  TARE_RETURN_IF_ERROR(CheckWeights(weights, 4));
  TARE_RETURN_IF_ERROR(ExpectImage(x.shape));
  // Its padding is that of the convolution from the output back to the input.
  TfliteNode backward = node;
  backward.inputs[0]->shape = output;
  for (size_t axis = 1; axis <= 2 && output.size() == 4; ++axis) {
    const int32_t stride = axis == 1 ? options.stride_h : options.stride_w;
    if (output[axis] == x.shape[axis] * stride) backward.inputs[0]->shape[axis] = stride;
  }
  Conv conv;
  TARE_ASSIGN_OR_RETURN(
      conv.window,
      MakeWindow(backward, options.padding, {weights.literal->shape[1], weights.literal->shape[2]},
                 {options.stride_h, options.stride_w}));
  for (const size_t axis : {1, 2}) {
    WindowAxis& along = axis == 1 ? conv.window.height : conv.window.width;
    const Dim excess = output[axis] + (x.shape[axis] * -along.stride);
    if (!excess.is_static()) return node.NeedsSizes("its output's shape", {x.shape[axis]});
    if (excess.factor() < -kLargestWindowNumber || excess.factor() > kLargestWindowNumber) {
      return InvalidModel(fmt::format("its output {} is not for the input {}", ToString(output),
                                      ToString(x.shape)));
    }
    along.pad_after =
        along.size - along.stride - along.pad_before - static_cast<int32_t>(excess.factor());
  }
  const Tensor bias = node.Has(3) ? node.input(3) : ZeroBias(node, weights);
  return Activate(node, options.fused_activation_function,
                  EmitConvTranspose(node, conv, x, weights, bias));
}

Result<Tensor> ImportTransposeConv(const TfliteNode& node) {
  return EmitTransposed(node, node.Options<tflite::TransposeConvOptions>());
}

// MediaPipe's. Inputs: x, weights and bias. Its options are LiteRT's C struct: a padding of which 1
// is SAME, and the strides in width and height.
Result<Tensor> ImportTransposeConvWithBias(const TfliteNode& node) {
  std::array<int32_t, 3> stated{};
  const auto* bytes = node.op->custom_options();
  if (bytes == nullptr || bytes->size() < sizeof(stated))
    return InvalidModel("it lacks its options");
  std::memcpy(stated.data(), bytes->data(), sizeof(stated));
  const auto [padding, stride_w, stride_h] = stated;
  const tflite::TransposeConvOptionsT options{
      {}, padding == 1 ? tflite::Padding::SAME : tflite::Padding::VALID, stride_w, stride_h};
  const Symbol x = node.In(0);
  const Symbol weights = node.In(1);
  const auto size = [&](int32_t axis, int32_t stride) {
    return (x.size(axis) * stride) + (padding == 1 ? 0 : weights.size(axis) - stride);
  };
  TfliteNode usual = node;
  usual.inputs = {ListOf({x.size(0), size(1, stride_h), size(2, stride_w), weights.size(0)}),
                  node.input(1), node.input(0), node.input(2)};
  return EmitTransposed(usual, options);
}

// Its weights are [depth, height, width, input channels, output channels].
Result<Tensor> ImportConv3d(const TfliteNode& node) {
  const auto options = node.Options<tflite::Conv3DOptions>();
  TARE_RETURN_IF_ERROR(CheckWeights(node.input(1), 5));
  const Sizes& sizes = node.input(1).literal->shape;
  const Symbol x = node.In(0);
  if (x.rank() != 5)
    return InvalidModel(fmt::format("its input {} is no volume", ToString(x.shape())));
  const auto over = [&](const Dim& rows, const Dim& columns) {
    return SourceNode{.inputs = {Tensor{.shape = {1, rows, columns, 1}}}, .target = node.target};
  };
  TARE_ASSIGN_OR_RETURN(const Window2d depth,
                        MakeWindow(over(x.size(1), 1), options.padding, {sizes[0], 1},
                                   {options.stride_d, 1}, {options.dilation_d_factor, 1}));
  Conv conv;
  TARE_ASSIGN_OR_RETURN(
      conv.window, MakeWindow(over(x.size(2), x.size(3)), options.padding, {sizes[1], sizes[2]},
                              {options.stride_h, options.stride_w},
                              {options.dilation_h_factor, options.dilation_w_factor}));
  const Symbol bias = node.Has(2) ? node.In(2) : Symbol::Zeros(node, {sizes[4]});
  return Activate(node, options.fused_activation_function,
                  ConvolveVolume(x, conv, depth.height, node.In(1).Moved(-1, 0), bias).result());
}

Result<Tensor> ImportFullyConnected(const TfliteNode& node) {
  const auto options = node.Options<tflite::FullyConnectedOptions>();
  if (options.weights_format != 0) return Unsupported("its weights are shuffled");
  const Tensor& weights = node.input(1);
  TARE_RETURN_IF_ERROR(CheckWeights(weights, 2));
  Tensor x = node.input(0);
  if (!options.keep_num_dims) {
    TARE_ASSIGN_OR_RETURN(x, EmitOpenReshape(node, x, {-1, weights.shape[1]}));
  }
  return EmitLayer(node, FullyConnected{}, x, weights, options.fused_activation_function);
}

Result<Tensor> ImportBatchMatMul(const TfliteNode& node) {
  const auto options = node.Options<tflite::BatchMatMulOptions>();
  const auto side = [&](size_t index, bool adjoint) -> Result<Tensor> {
    return adjoint ? SwapLastAxes(node, node.input(index)) : node.input(index);
  };
  TARE_ASSIGN_OR_RETURN(const Tensor a, side(0, options.adj_x));
  TARE_ASSIGN_OR_RETURN(const Tensor b, side(1, options.adj_y));
  return EmitMatMul(node, a, b);
}

constexpr auto kWeightedOperators = std::to_array<Operator>({
    {Code::BATCH_MATMUL, ImportBatchMatMul, 2, Variable::kAll},
    {Code::CONV_2D, ImportConv, 2},
    {Code::CONV_3D, ImportConv3d, 2},
    {Code::CUSTOM, ImportTransposeConvWithBias, 3, Variable::kFirst, /*splits=*/false,
     "Convolution2DTransposeBias"},
    {Code::DEPTHWISE_CONV_2D, ImportConv, 2},
    {Code::FULLY_CONNECTED, ImportFullyConnected, 2},
    {Code::TRANSPOSE_CONV, ImportTransposeConv, 3, Variable::kAnyOne},
});

}  // namespace

std::span<const Operator> WeightedOperators() { return kWeightedOperators; }

Result<Tensor> ImportDilatedConv(const TfliteNode& node) {
  const bool is_row = node.input(0).rank() == 3;
  TfliteNode on_image = node;
  if (is_row) {
    TARE_ASSIGN_OR_RETURN(on_image.inputs[0], EmitUnsqueeze(node, node.input(0), {1}));
  }
  TARE_ASSIGN_OR_RETURN(ConvParts parts, ReadConv(on_image));
  TARE_RETURN_IF_ERROR(Dilate(node, is_row ? 1 : 2, parts.conv.window));
  TARE_ASSIGN_OR_RETURN(const Tensor y, EmitLayer(node, parts.conv, on_image.input(0),
                                                  parts.weights, parts.activation));
  return is_row ? EmitSqueeze(node, y, {1}) : y;
}

}  // namespace tare::importing::from_tflite
