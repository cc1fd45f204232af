#include "calib/sim/hybrid_layer.h"

#include <ATen/ops/constant_pad_nd.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "calib/sim/gpu/transfer.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/cpu_float_passes.h"
#include "calib/sim/ops/cpu_sums.h"
#include "calib/sim/ops/exact_sums.h"
#include "calib/sim/ops/sums.h"
#include "calib/sim/tensors.h"

namespace tare::sim {

HybridLayer::HybridLayer(const Op& op)
    : op_(op),
      is_linear_(As<FullyConnected>(op) != nullptr),
      is_dynamic_(DynamicRuleOf(op) != nullptr) {
  if (is_linear_) op_ = Conv{{*BoundsOf(op)}};
  if (auto* conv = As<Conv>(op_)) {
    window_ = conv->window;
    for (WindowAxis* axis : {&conv->window.height, &conv->window.width})
      axis->pad_before = axis->pad_after = 0;
  }
}

void HybridLayer::SetWeights(const at::Tensor& weights, const AffineParams& limits,
                             const at::Tensor& packed_grids, const at::Tensor& bias) {
  const at::Tensor filters = is_linear_ ? weights.view({weights.size(0), 1, 1, -1}) : weights;
  weight_sums_ = weights.flatten(1).sum(1, /*keepdim=*/false, at::kInt);
  scales_ = ScalesOf(packed_grids).contiguous();
  bias_ = bias.detach().contiguous();
  if (weights.is_cpu()) {
    filters_ = filters;
    on_cpu_ = ExactSums(op_, {&limits, 1}).With(filters, {});
    return;
  }
  if (!on_gpu_) on_gpu_.emplace(op_);
  // Only the sums are used, so any rescaling will do.
  packed_ = on_gpu_->Pack(filters, {weight_sums_, bias_}, {});
}

at::Tensor HybridLayer::Padded(const at::Tensor& x, int32_t value) const {
  const auto& [height, width] = window_;
  if (std::max({height.pad_before, height.pad_after, width.pad_before, width.pad_after}) == 0)
    return x;
  return at::constant_pad_nd(
      x, {0, 0, width.pad_before, width.pad_after, height.pad_before, height.pad_after}, value);
}

HybridLayer::Bytes HybridLayer::Split(const at::Tensor& centered, int32_t zero_point,
                                      at::Tensor grids) const {
  constexpr int32_t kHalf = 128;
  // The bytes of an int16, of which the lower is unsigned.
  if (centered.is_cpu()) {
    const at::Tensor dense = centered.contiguous();
    const auto part = [&](const auto& byte_of) {
      const at::Tensor bytes = dense.new_empty(dense.sizes(), at::kChar);
      FillInParallel(bytes.mutable_data_ptr<int8_t>(), dense.numel(),
                     [=, from = dense.const_data_ptr<float>()](int64_t i) {
                       return byte_of(static_cast<int32_t>(from[i]) + zero_point);
                     });
      return Padded(bytes, byte_of(zero_point));
    };
    return {part([](int32_t code) { return (code & UINT8_MAX) - kHalf; }),
            part([](int32_t code) { return code >> 8; }), kHalf, std::move(grids)};
  }
  const at::Tensor pairs =
      Padded(centered, 0).add(zero_point).to(at::kShort).unsqueeze(-1).view(at::kChar);
  return {pairs.select(-1, 0).bitwise_xor(-kHalf), pairs.select(-1, 1).contiguous(), kHalf,
          std::move(grids)};
}

HybridLayer::Bytes HybridLayer::BytesOf(Signal& x) const {
  if (!is_dynamic_) {
    const AffineParams& grid = x.grid();
    at::Tensor grids = gpu::Upload(PackGrids({&grid, 1}), scales_.device());
    if (grid.max > INT8_MAX) return Split(x.centered().detach(), grid.zero_point, std::move(grids));
    return {.low = Padded(x.codes(), grid.zero_point), .grids = std::move(grids)};
  }
  const at::Tensor real = x.real().detach().contiguous();
  const at::Tensor rows =
      is_linear_ ? real.view({-1, real.size(-1)}) : real.flatten(0, 1).flatten(1);
  at::Tensor grids = GridsOfRows(rows);
  if (is_linear_) return {.low = Quantize(rows, grids).view(real.sizes()), .grids = grids};
  // Each image would be padded with another zero point, so they are centered instead.
  const at::Tensor centered = QuantizeCentered(rows, grids).view(real.sizes());
  ZeroPointsOf(grids).zero_();
  return Split(centered, 0, std::move(grids));
}

OffsetSums HybridLayer::SumsOf(const at::Tensor& bytes) {
  const at::Tensor images = is_linear_ ? bytes.reshape({1, 1, 1, -1, bytes.size(-1)}) : bytes;
  if (on_gpu_) return {on_gpu_->Run(images, packed_, std::nullopt).sums};
  const OffsetSums sums = on_cpu_(images);
  return {sums.values.to(at::kInt).contiguous(), sums.excess};
}

at::Tensor HybridLayer::SumsInFloat(Signal& x) const {
  if (!filters_.defined() || is_dynamic_ || is_linear_ || x.grid().max <= INT8_MAX ||
      !SumsFitFloat(filters_, x.grid()))
    return {};
  Op padded = op_;
  if (auto* conv = As<Conv>(padded)) conv->window = window_;
  return WeightedSums(padded, x.centered().detach(), filters_.to(at::kFloat))
      .to(at::kInt)
      .contiguous();
}

at::Tensor HybridLayer::Run(Signal& x) {
  const at::Tensor whole = SumsInFloat(x);
  const Bytes bytes = whole.defined()
                          ? Bytes{.grids = PackGrids(std::array{AffineParams{x.grid().scale}})}
                          : BytesOf(x);
  const OffsetSums low = whole.defined() ? OffsetSums{whole} : SumsOf(bytes.low);
  const OffsetSums high = bytes.high.defined() ? SumsOf(bytes.high) : OffsetSums();
  at::Tensor offsets = weight_sums_.to(at::kDouble).mul_(bytes.shift);
  if (low.excess.defined()) offsets.sub_(low.excess);
  if (high.excess.defined()) offsets.sub_(high.excess, 256);

  const int64_t channels = scales_.size(0);
  const int64_t rows = low.values.numel() / channels;
  std::vector<int64_t> sizes = (is_linear_ ? x.sizes() : low.values.sizes()).vec();
  sizes.back() = channels;
  at::Tensor results = scales_.new_empty(sizes);
  TORCH_CHECK(results.is_cpu() || results.numel() <= INT32_MAX, "a batch of ", results.sizes(),
              " is too large");
  const gpu::Addresses on(results.device());
  RunAnywhere(cuda::ScaleSumsPass{rows, channels, on.Of<int32_t>(low.values),
                                  on.Of<int32_t>(high.values), on.Of<double>(offsets),
                                  on.Of<int32_t>(weight_sums_), on.Of<AffineParams>(bytes.grids),
                                  rows / bytes.grids.size(0), on.Of<float>(scales_),
                                  on.Of<float>(bias_), *BoundsOf(op_), on.Of<float>(results)},
              results.device());
  return results;
}

}  // namespace tare::sim
