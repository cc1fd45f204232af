#include "calib/sim/ops/byte_sums.h"

#include <ATen/Context.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/cpu_passes.h"
#include "calib/sim/ops/cpu_sums.h"
#include "calib/sim/ops/sums.h"
#include "calib/sim/ops/window.h"
#include "sdk/arith/limits.h"

namespace tare::sim {
namespace {

// LibTorch has no C++ functions for these.
constexpr const char* kPack = "onednn::qconv_prepack";
constexpr const char* kConvolve = "onednn::qconv2d_pointwise";

at::Tensor CallOperator(const char* name, std::vector<c10::IValue> arguments) {
  const at::NoGradGuard no_gradients;
  c10::Dispatcher::singleton().findSchemaOrThrow(name, "").callBoxed(arguments);
  return arguments[0].toTensor();
}

// For all channels: LibTorch would fetch a scale for each with an operator of its own.
at::Tensor UnitScale() { return at::ones({1}, at::kFloat); }

std::vector<int64_t> Strides(const Window2d& window) {
  return {window.height.stride, window.width.stride};
}

int64_t Padded(const WindowAxis& axis, int64_t size) {
  return axis.pad_before + size + axis.pad_after;
}

// With inputs and weights that are all close to their limits.
bool PassesTrial(int32_t weight_reach, int64_t groups) {
  constexpr int64_t kChannels = 32;
  const auto near = [](int32_t limit, at::IntArrayRef sizes) {
    return at::arange(c10::multiply_integers(sizes), at::kFloat)
        .remainder(7)
        .neg()
        .add(limit)
        .view(sizes);
  };
  Conv op;
  op.window = {{.size = 3}, {.size = 3}};
  op.groups = static_cast<int32_t>(groups);
  const at::Tensor x = near(kMaxCentered, {1, 1, 6, 6, kChannels});
  const at::Tensor weights = near(weight_reach, {kChannels, 3, 3, kChannels / groups});
  weights.narrow(0, 0, kChannels / 2).neg_();
  const AffineParams input{.zero_point = INT8_MIN};
  const auto sums = ByteSums(op, weights, input, x.sizes())(RoundToGrid(x, input));
  return sums && sums->values.equal(WeightedSums(op, x, weights));
}

// Without VNNI, the kernels add pairs of products in int16, which may saturate.
int32_t FindLargestExactProduct() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !at::hasMKLDNN()) return 0;
  try {
    for (const int32_t reach : {kMaxWeight, 64}) {
      if (PassesTrial(reach, /*groups=*/1) && PassesTrial(reach, /*groups=*/32))
        return reach * kMaxCentered;
    }
  } catch (const c10::Error&) {
    // Another LibTorch may lack the operators.
    return 0;
  }
#endif
  return 0;
}

}  // namespace

bool ByteSums::Suits(const Op& op, const at::Tensor& weights, int32_t weight_reach,
                     const AffineParams& input, at::IntArrayRef sizes) {
  constexpr int64_t kLeastProducts = int64_t{1} << 22;
  const auto* conv = As<Conv>(op);
  if (conv == nullptr || !weights.is_cpu() || !at::globalContext().userEnabledMkldnn())
    return false;
  const auto& [height, width] = conv->window;
  const bool depthwise = weights.size(0) == conv->groups && weights.size(-1) == 1;
  if ((conv->groups > 1 && !depthwise) || height.dilation > 1 || width.dilation > 1) return false;
  // See TorchConv for a single column.
  const int64_t columns = width.OutputSize(sizes[3]);
  const int64_t pixels = sizes[0] * sizes[1] * height.OutputSize(sizes[2]) * columns;
  if (columns < 2 || pixels * weights.numel() < kLeastProducts) return false;
  static const int32_t kLargestExactProduct = FindLargestExactProduct();
  return (input.max - input.min) * weight_reach <= kLargestExactProduct;
}

ByteSums::ByteSums(const Conv& op, const at::Tensor& weights, const AffineParams& input,
                   at::IntArrayRef sizes)
    : window_(op.window),
      groups_(op.groups),
      depth_(weights.numel() / weights.size(0)),
      input_(input) {
  const at::Tensor codes =
      weights.is_floating_point() ? RoundToGrid(weights, {}) : weights.contiguous();
  const std::vector padded{sizes[0] * sizes[1], sizes[4], Padded(window_.height, sizes[2]),
                           Padded(window_.width, sizes[3])};
  packed_ = CallOperator(kPack, {codes.permute({0, 3, 1, 2}), UnitScale(), /*x_scale=*/1.0,
                                 /*x_zp=*/0, Strides(window_),
                                 /*padding=*/std::vector<int64_t>{0, 0},
                                 /*dilation=*/std::vector<int64_t>{1, 1}, groups_, padded});
  const int32_t zero = input.zero_point - input.min;
  if (zero == 0) return;
  excess_ = at::empty({codes.size(0)}, at::kInt);
  ForEachRow(codes.size(0), depth_,
             [zero, depth = depth_, from = codes.const_data_ptr<int8_t>(),
              to = excess_.mutable_data_ptr<int32_t>()](int64_t row) {
               to[row] = zero * std::accumulate(from + row * depth, from + (row + 1) * depth, 0);
             });
}

// Counted from the lowest code.
at::Tensor ByteSums::ToPaddedBytes(const at::Tensor& codes) const {
  const at::Tensor x = codes.contiguous();
  const int64_t height = x.size(2);
  const int64_t channels = x.size(4);
  const int64_t line = x.size(3) * channels;
  at::Tensor bytes = at::empty({x.size(0), x.size(1), Padded(window_.height, height),
                                Padded(window_.width, x.size(3)), channels},
                               at::kByte);
  const int64_t padded_height = bytes.size(2);
  const int64_t padded_line = bytes.size(3) * channels;
  const int32_t zero = input_.zero_point - input_.min;
  const int8_t* const values = x.const_data_ptr<int8_t>();
  uint8_t* const all = bytes.mutable_data_ptr<uint8_t>();
  ForEachRow(bytes.numel() / padded_line, padded_line, [&](int64_t row) {
    uint8_t* to = all + row * padded_line;
    uint8_t* const end = to + padded_line;
    if (const int64_t y = row % padded_height - window_.height.pad_before; y >= 0 && y < height) {
      to = std::fill_n(to, window_.width.pad_before * channels, zero);
      Fill(to, 0, line,
           [lowest = input_.min, from = values + (row / padded_height * height + y) *
                                                     line](int64_t i) { return from[i] - lowest; });
      to += line;
    }
    std::fill(to, end, zero);
  });
  return bytes;
}

std::optional<OffsetSums> ByteSums::operator()(const at::Tensor& codes) const {
  const at::Tensor images = CallOperator(
      kConvolve,
      {ToImages(ToPaddedBytes(codes)), /*x_scale=*/1.0, /*x_zero_point=*/0, packed_, UnitScale(),
       at::zeros({1}, at::kLong), /*bias=*/c10::IValue(), Strides(window_),
       /*padding=*/std::vector<int64_t>{0, 0}, /*dilation=*/std::vector<int64_t>{1, 1}, groups_,
       /*output_scale=*/1.0, /*output_zero_point=*/0, at::kFloat, /*attr=*/"none",
       c10::List<std::optional<at::Scalar>>(), /*algorithm=*/""});
  const at::Tensor sums = FromImages(images, codes.size(0));
  // The kernels add in int32, and round only their result.
  if (depth_ * (input_.max - input_.min) * kMaxWeight >= kLargestExactFloat) {
    const auto [lowest, highest] = sums.aminmax();
    if (std::max(-lowest.item<double>(), highest.item<double>()) >= kLargestExactFloat)
      return std::nullopt;
  }
  return OffsetSums{sums, excess_};
}

}  // namespace tare::sim
