#include "calib/sim/ops/gpu_sums.h"

#include <ATen/ops/_int_mm.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <mutex>
#include <random>
#include <vector>

#include "calib/base/messages.h"
#include "calib/sim/gpu/kernels.h"
#include "calib/sim/ops/gpu_windows.h"
#include "calib/sim/tensors.h"

namespace tare::sim {
namespace {

// What LibTorch and cuBLAS ask of an int8 product. Odd numbers of rows have given wrong results.
constexpr int64_t kFewestRows = 32;
constexpr int64_t kSizeMultiple = 8;

int64_t RoundUp(int64_t size, int64_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

int64_t PaddedRows(int64_t rows) { return std::max(RoundUp(rows, kSizeMultiple), kFewestRows); }

// The even rows are all close to `extreme`, which makes the largest sums, with their last bits in
// use. The others are of any size.
at::Tensor TrialRows(int64_t rows, int64_t depth, int32_t extreme) {
  at::Tensor values = at::empty({rows, depth}, at::kChar);
  std::minstd_rand random(rows);
  int64_t position = 0;
  for (int8_t& value : MutableSpanOf<int8_t>(values)) {
    const auto noise = static_cast<int32_t>(random() % (position++ / depth % 2 == 0 ? 2 : 255));
    value = static_cast<int8_t>(extreme < 0 ? extreme + noise : extreme - noise);
  }
  return values;
}

// cuBLAS chooses its kernel by the sizes, so it gets whole matrices. They repeat a few rows, which
// are all that the CPU multiplies.
bool MultipliesExactly(int64_t rows, int64_t depth, int64_t columns, at::Device device) {
  const auto repeated = [&](const at::Tensor& some, int64_t height, int64_t width) {
    return gpu::Upload(some, device)
        .repeat({height / some.size(0) + 1, (width - 1) / some.size(1) + 1})
        .narrow(0, 0, height)
        .narrow(1, 0, width);
  };
  const at::Tensor a = TrialRows(7, depth, INT8_MIN);
  const at::Tensor b = TrialRows(5, depth, INT8_MAX);
  const at::Tensor expected = a.to(at::kLong).mm(b.to(at::kLong).t()).to(at::kInt);
  at::Tensor found = at::empty({rows, columns}, at::dtype(at::kInt).device(device));
  try {
    at::_int_mm_out(found, repeated(a, rows, depth), repeated(b, columns, depth).t());
  } catch (const c10::OutOfMemoryError&) {
    throw;
  } catch (const c10::Error&) {
    return false;
  }
  return found.equal(repeated(expected, rows, columns));
}

void WarnOfSlowerMethod() {
  static std::once_flag once;
  std::call_once(once, [] {
    LogWarning("cuBLAS fails on some int8 products, so those layers use a slower method");
  });
}

}  // namespace

GpuSums::GpuSums(const Op& op) : by_channel_(As<ChannelAffine>(op) != nullptr) {
  if (const auto* conv = As<Conv>(op)) {
    is_convolution_ = true;
    groups_ = conv->groups;
    window_ = conv->window;
  }
}

// [filters, depth]. A dense layer's is padded, with anything: the patches are 0 there, and the sums
// of the extra filters are dropped.
at::Tensor GpuSums::NewWeights(const at::Tensor& like) const {
  const int64_t filters = like.size(0);
  const int64_t depth = like.numel() / filters;
  if (!IsDense()) return like.new_empty_strided({filters, depth}, {1, filters}, at::kChar);
  return like.new_empty(
      {RoundUp(filters, kSizeMultiple), RoundUp(depth, cuda::PatchPass::kRowAlignment)}, at::kChar);
}

GpuSums::Packed GpuSums::Pack(const at::Tensor& weights, const Rescaling& rescaling,
                              const AffineParams& input) const {
  const at::Tensor rows = weights.flatten(1);
  const at::Tensor packed = NewWeights(weights);
  packed.narrow(0, 0, rows.size(0)).narrow(1, 0, rows.size(1)).copy_(rows);
  const at::Tensor bias =
      rescaling.bias.sub(rows.sum(1, /*keepdim=*/false, at::kInt), input.zero_point);
  return {packed, rows.size(0), input.zero_point, {bias, rescaling.multipliers}};
}

GpuSums::Packed GpuSums::Round(const at::Tensor& weights, const at::Tensor& bias,
                               const at::Tensor& channel_grids, const AffineParams& input,
                               float output_scale, const at::Tensor& centered) const {
  const int64_t filters = weights.size(0);
  Packed layer{NewWeights(weights),
               filters,
               input.zero_point,
               {weights.new_empty({filters}, at::kInt), weights.new_empty({filters})}};
  const gpu::Addresses on(weights.device());
  gpu::WithGradientType(centered.scalar_type(), [&]<typename Gradient>() {
    gpu::Launch(
        cuda::RoundLayerPass<Gradient>{.rows = filters,
                                       .depth = weights.numel() / filters,
                                       .weights = on.Of<float>(weights),
                                       .bias = on.Of<float>(bias),
                                       .grids = on.Of<AffineParams>(channel_grids),
                                       .input = input,
                                       .output_scale = output_scale,
                                       .codes = layer.weights.mutable_data_ptr<int8_t>(),
                                       .row_stride = layer.weights.stride(0),
                                       .column_stride = layer.weights.stride(1),
                                       .centered = on.Of<Gradient>(centered),
                                       .bias_codes = on.Of<int32_t>(layer.rescaling.bias),
                                       .multipliers = on.Of<float>(layer.rescaling.multipliers)},
        weights.device());
  });
  return layer;
}

GpuSums::Outputs GpuSums::Run(const at::Tensor& codes, const Packed& layer,
                              const std::optional<AffineParams>& grid) {
  const int64_t channels = codes.size(-1);
  // Without a window, each row is an image of one pixel.
  const std::vector<int64_t> images =
      is_convolution_ ? codes.sizes().vec()
                      : std::vector<int64_t>{codes.numel() / channels, 1, 1, channels};
  std::vector<int64_t> sizes = codes.sizes().vec();
  sizes.back() = layer.filters;
  if (is_convolution_) {
    sizes[2] = window_.height.OutputSize(sizes[2]);
    sizes[3] = window_.width.OutputSize(sizes[3]);
  }
  const at::Tensor dense = codes.contiguous();
  Outputs all{codes.new_empty(sizes, at::kInt), codes.new_empty(sizes)};
  const int64_t outputs = std::max(layer.filters, IsDense() ? layer.weights.size(1) : 0);
  ForEachRun(window_, images, outputs, [&](const cuda::Sliding& run, int64_t first) {
    const int64_t pixels = int64_t{run.height} * run.width;
    const int64_t rows = run.OutputPixels();
    const at::Tensor from = dense.as_strided({run.images * pixels, channels}, {channels, 1},
                                             dense.storage_offset() + first * pixels * channels);
    const auto part_of = [&](const at::Tensor& whole) {
      return whole.as_strided({rows, layer.filters}, {layer.filters, 1},
                              first * (rows / run.images) * layer.filters);
    };
    const Outputs to{part_of(all.sums), part_of(all.codes)};
    if (IsDense() && CanMultiply(PaddedRows(rows), layer.weights)) {
      Multiply(run, from, layer, to.sums);
      if (grid) RequantizeChannels(to.sums, layer.rescaling, *grid, to.codes);
    } else {
      Convolve(run, from, layer, grid.value_or(AffineParams()), to);
    }
  });
  return all;
}

bool GpuSums::CanMultiply(int64_t rows, const at::Tensor& weights) {
  auto trial = trials_.find(rows);
  if (trial == trials_.end()) {
    const bool passed = MultipliesExactly(rows, weights.size(1), weights.size(0), weights.device());
    trial = trials_.emplace(rows, passed).first;
    if (!passed) WarnOfSlowerMethod();
  }
  return trial->second;
}

void GpuSums::Multiply(const cuda::Sliding& run, const at::Tensor& codes, const Packed& layer,
                       const at::Tensor& sums) const {
  const int64_t rows = PaddedRows(sums.size(0));
  const int64_t depth = layer.weights.size(1);
  const gpu::Addresses on(codes.device());
  at::Tensor patches = codes;
  if (window_ != Window2d{} || codes.size(0) != rows || codes.size(1) != depth ||
      codes.storage_offset() % cuda::PatchPass::kRowAlignment != 0) {
    patches = codes.new_empty({rows, depth});
    gpu::Launch(cuda::PatchPass{run, layer.zero_point, on.Of<int8_t>(codes),
                                static_cast<int32_t>(depth), on.Of<int8_t>(patches)},
                codes.device());
  }
  const bool fits = sums.size(0) == rows && sums.size(1) == layer.weights.size(0);
  at::Tensor product = fits ? sums : sums.new_empty({rows, layer.weights.size(0)});
  at::_int_mm_out(product, patches, layer.weights.t());
  if (!fits) sums.copy_(product.narrow(0, 0, sums.size(0)).narrow(1, 0, sums.size(1)));
}

void GpuSums::Convolve(const cuda::Sliding& run, const at::Tensor& codes, const Packed& layer,
                       const AffineParams& grid, const Outputs& outputs) const {
  const auto filters = static_cast<int32_t>(layer.filters);
  at::Tensor weights = layer.weights.t();
  if (IsDense()) weights = weights.narrow(1, 0, filters).contiguous();
  const gpu::Addresses on(codes.device());
  gpu::Launch(cuda::ConvolutionPass{run, by_channel_ ? filters : groups_, filters, layer.zero_point,
                                    on.Of<int8_t>(codes), on.Of<int8_t>(weights),
                                    on.Of<int32_t>(layer.rescaling.bias),
                                    on.Of<float>(layer.rescaling.multipliers), grid,
                                    on.Of<int32_t>(outputs.sums), on.Of<int8_t>(outputs.codes)},
              codes.device());
}

}  // namespace tare::sim
