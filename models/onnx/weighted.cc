#include "models/importing/weighted.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/importing/conv_transpose.h"
#include "models/importing/elementwise.h"
#include "models/importing/movement.h"
#include "models/importing/volume.h"
#include "models/importing/window.h"
#include "models/onnx/operators.h"
#include "models/onnx/window.h"
#include "models/passes/permutation.h"

namespace tare::importing::from_onnx {
namespace {

Result<Sizes> ReadKernel(OnnxNode& node) {
  const Tensor& source = node.input(1);
  if (source.rank() != node.input(0).rank() || source.rank() < 3) {
    return InvalidModel(fmt::format("its weights {} are not for an input of shape {}",
                                    ToString(source.shape), ToString(node.input(0).shape)));
  }
  Sizes kernel(source.literal->shape.begin() + 2, source.literal->shape.end());
  const Sizes stated = node.attributes.Find<Sizes>("kernel_shape").value_or(kernel);
  if (stated != kernel) {
    return InvalidModel(fmt::format("its kernel_shape is {}, but its weights are {}", stated,
                                    ToString(source.shape)));
  }
  return kernel;
}

Result<Tensor> ImportVolumeConv(OnnxNode& node, Conv conv, const Sizes& kernel) {
  const Shape& shape = node.input(0).shape;
  TARE_ASSIGN_OR_RETURN(OnnxNode across, OverAxes(node, {.shape = {1, 1, shape[2]}}, 0, 1));
  TARE_ASSIGN_OR_RETURN(OnnxNode within,
                        OverAxes(node, {.shape = {1, 1, shape[3], shape[4]}}, 1, 2));
  TARE_ASSIGN_OR_RETURN(const Window2d depth, ReadWindow(across, {kernel[0]}));
  TARE_ASSIGN_OR_RETURN(conv.window, ReadWindow(within, {kernel[1], kernel[2]}));
  const Symbol bias(node, node.Has(2) ? node.input(2) : ZeroBias(node, node.input(1)));
  return ConvolveVolume(node.In(0).Moved(1, -1), conv, depth.width, node.In(1).Moved(1, -1), bias)
      .Moved(-1, 1)
      .result();
}

Result<Tensor> ImportConv(OnnxNode& node) {
  const Tensor& source = node.input(1);
  TARE_ASSIGN_OR_RETURN(const Sizes kernel, ReadKernel(node));
  Conv conv;
  const int64_t groups = node.attributes.Int("group", 1);
  if (!std::in_range<int32_t>(groups)) return InvalidModel(fmt::format("it has {} groups", groups));
  conv.groups = static_cast<int32_t>(groups);
  if (kernel.size() == 3) return ImportVolumeConv(node, conv, kernel);
  TARE_ASSIGN_OR_RETURN(conv.window, ReadWindow(node, kernel));

  TARE_ASSIGN_OR_RETURN(Tensor weights, node.EmitTranspose(source, MoveToEnd(1, source.rank())));
  TARE_ASSIGN_OR_RETURN(weights,
                        node.EmitReshape(weights, {source.shape[0], conv.window.height.size,
                                                   conv.window.width.size, source.shape[1]}));
  TARE_ASSIGN_OR_RETURN(const Tensor x, ToNhwc(node));
  return EmitFromNhwc(node, conv,
                      {x, weights, node.Has(2) ? node.input(2) : ZeroBias(node, weights)});
}

// Turns output_padding, output_shape and auto_pad into the window's pads.
Result<Window2d> ReadTransposedWindow(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes kernel, ReadKernel(node));
  TARE_ASSIGN_OR_RETURN(Window2d window, ReadStatedWindow(node, kernel));
  const size_t count = kernel.size();
  TARE_ASSIGN_OR_RETURN(const Sizes extra, ReadList(node, "output_padding", count, 0));
  const std::string mode = node.attributes.Find<std::string>("auto_pad").value_or("");
  const std::optional<Sizes> wanted = node.attributes.Find<Sizes>("output_shape");
  if (wanted && (wanted->size() < count || std::ranges::min(*wanted) < 1)) {
    return InvalidModel(fmt::format("its output_shape {} is not for {} axes", *wanted, count));
  }
  for (size_t i = 0; i < count; ++i) {
    WindowAxis& axis = i + 1 == count ? window.width : window.height;
    if (wanted || mode.starts_with("SAME")) {
      const Dim& input = node.input(0).shape[2 + i];
      if (wanted && !input.is_static()) return node.NeedsSizes("its output_shape", {input});
      int64_t total = axis.Extent() + extra[i] - axis.stride;
      if (wanted) total += (input * axis.stride).factor() - (*wanted)[wanted->size() - count + i];
      if (std::abs(total) > kLargestWindowNumber) {
        return InvalidModel(fmt::format("its output_shape would need a padding of {}", total));
      }
      const int64_t half = std::max<int64_t>(mode == "SAME_UPPER" ? total : total + 1, 0) / 2;
      axis.pad_before = static_cast<int32_t>(half);
      axis.pad_after = static_cast<int32_t>(total - half);
    }
    axis.pad_after -= static_cast<int32_t>(extra[i]);
  }
  return window;
}

Result<Tensor> ImportConvTranspose(OnnxNode& node) {
  Conv conv;
  TARE_ASSIGN_OR_RETURN(conv.window, ReadTransposedWindow(node));
  // [input channels, output channels / groups, ...]
  const Tensor& source = node.input(1);
  const int64_t inputs = source.literal->shape[0];
  const int64_t groups = node.attributes.Int("group", 1);
  if (groups < 1 || inputs % groups != 0 || source.literal->size() == 0) {
    return InvalidModel(
        fmt::format("its weights {} are not for {} groups", ToString(source.shape), groups));
  }
  conv.groups = static_cast<int32_t>(groups);
  TARE_ASSIGN_OR_RETURN(Tensor weights,
                        EmitOpenReshape(node, source, {groups, inputs / groups, -1}));
  TARE_ASSIGN_OR_RETURN(weights, node.EmitTranspose(weights, {0, 2, 1}));
  TARE_ASSIGN_OR_RETURN(weights, EmitOpenReshape(node, weights,
                                                 {-1, conv.window.height.size,
                                                  conv.window.width.size, inputs / groups}));
  TARE_ASSIGN_OR_RETURN(const Tensor x, ToNhwc(node));
  const Tensor bias = node.Has(2) ? node.input(2) : ZeroBias(node, weights);
  TARE_ASSIGN_OR_RETURN(const Tensor y, EmitConvTranspose(node, conv, x, weights, bias));
  return FromNhwc(node, y);
}

Result<Tensor> ImportGemm(OnnxNode& node) {
  Tensor x = node.input(0);
  Tensor weights = node.input(1);
  if ((node.opset < 29 ? x.rank() != 2 : x.rank() == 0) || weights.rank() != 2) {
    return InvalidModel(fmt::format("its inputs {} and {} must be matrices", ToString(x.shape),
                                    ToString(weights.shape)));
  }
  if (node.attributes.Int("transA", 0) != 0) {
    TARE_ASSIGN_OR_RETURN(x, SwapLastAxes(node, x));
  }
  if (!weights.literal) {
    const Symbol right(node,
                       node.attributes.Flag("transB") ? SwapLastAxes(node, weights) : weights);
    const Symbol product = Product(Symbol(node, x), right) * node.attributes.Float("alpha", 1);
    const float beta = node.attributes.Float("beta", 1);
    return (node.Has(2) ? product + (node.In(2) * beta) : product).result();
  }
  if (node.attributes.Int("transB", 0) == 0) {
    TARE_ASSIGN_OR_RETURN(weights, node.EmitTranspose(weights, {1, 0}));
  }
  TARE_ASSIGN_OR_RETURN(weights, EmitScaled(node, weights, node.attributes.Float("alpha", 1)));
  const float beta = node.attributes.Float("beta", 1);
  const Tensor zeros = ZeroBias(node, weights);
  if (!node.Has(2) || beta == 0) return node.Emit(FullyConnected{}, {x, weights, zeros});

  TARE_ASSIGN_OR_RETURN(const Tensor addend, EmitScaled(node, node.input(2), beta));
  if (addend.literal && (addend.rank() == 0 || addend.shape.back() == addend.literal->size())) {
    TARE_ASSIGN_OR_RETURN(Literal row, Broadcast(*addend.literal, zeros.literal->shape));
    row.shape = {row.size()};
    return node.Emit(FullyConnected{}, {x, weights, Tensor::Of(std::move(row), addend.name)});
  }
  TARE_ASSIGN_OR_RETURN(const Tensor product, node.Emit(FullyConnected{}, {x, weights, zeros}));
  return EmitBinary(node, Function::kAdd, product, addend);
}

Result<Tensor> ImportMatMul(OnnxNode& node) {
  return EmitMatMul(node, node.input(0), node.input(1));
}

Result<Tensor> ImportBatchNorm(OnnxNode& node) {
  // Before opset 14, only the outputs for its statistics say so.
  if (node.output_count > 1) {
    return Unsupported("it is in training mode; export the model in evaluation mode");
  }
  node.attributes.Ignore("momentum");
  const float epsilon = node.attributes.Float("epsilon", 1e-5f);
  TARE_ASSIGN_OR_RETURN(const std::vector<float> variances, node.Floats(4));
  for (const float variance : variances) {
    if (variance + epsilon > 0 && std::isfinite(epsilon)) continue;
    return InvalidModel(
        fmt::format("its variance '{}' holds {}, which with epsilon {} is not positive",
                    node.input(4).name, variance, epsilon));
  }
  if (node.input(0).literal) {
    const Symbol scales = node.In(1) / (node.In(4) + epsilon).Map(Function::kSqrt);
    return (((node.In(0).Moved(1, -1) - node.In(3)) * scales) + node.In(2)).Moved(-1, 1).result();
  }
  ChannelAffine affine;
  affine.batch_norm_epsilon = epsilon;
  const Tensor ones = Tensor::Filled({std::ssize(variances), 1}, 1, node.name + "/weights");

  // A vector has one channel.
  Shape shape = node.input(0).shape;
  if (shape.size() < 2) shape.resize(2, 1);
  TARE_ASSIGN_OR_RETURN(Tensor x, node.EmitReshape(node.input(0), shape));
  const Permutation channels_last = MoveToEnd(1, x.rank());
  TARE_ASSIGN_OR_RETURN(x, node.EmitTranspose(x, channels_last));
  TARE_ASSIGN_OR_RETURN(Tensor y, node.Emit(affine, {x, ones, ZeroBias(node, ones), node.input(1),
                                                     node.input(2), node.input(3), node.input(4)}));
  TARE_ASSIGN_OR_RETURN(y, node.EmitTranspose(y, Inverse(channels_last)));
  if (node.input(0).rank() >= 2) return y;
  return node.EmitReshape(y, node.input(0).shape);
}

constexpr auto kWeightedOperators = std::to_array<Operator>({
    {"BatchNormalization", ImportBatchNorm},
    {"Conv", ImportConv},
    {"ConvTranspose", ImportConvTranspose},
    {"Gemm", ImportGemm, Variable::kAll},
    {"MatMul", ImportMatMul, Variable::kAll},
});

}  // namespace

std::span<const Operator> WeightedOperators() { return kWeightedOperators; }

}  // namespace tare::importing::from_onnx
