#include "calib/sim/ops/card_sums.h"

#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <random>

#include "calib/report/tell.h"
#include "calib/sim/ops/cpu_sums.h"
#include "calib/sim/ops/sums.h"
#include "calib/sim/ops/window.h"
#include "calib/sim/tensors.h"

namespace tare::sim {
namespace {

// Of the patches that are held at a time.
constexpr int64_t kMostElements = int64_t{1} << 26;

// [groups, rows, depth] times [groups, depth, columns]. The depth is cut into runs of at most
// `run` products, whose sums are added in int32.
at::Tensor Multiply(const at::Tensor& a, const at::Tensor& b, int64_t run) {
  const at::NoTF32Guard full_precision;
  const int64_t depth = a.size(2);
  if (depth <= run) return a.bmm(b);
  // Equal runs, which start on the boundaries that cuBLAS prefers.
  constexpr int64_t kAlignment = 4;
  const int64_t count = (depth - 1) / (run / kAlignment * kAlignment) + 1;
  const int64_t length = ((depth - 1) / (count * kAlignment) + 1) * kAlignment;
  at::Tensor total;
  for (int64_t first = 0; first < depth; first += length) {
    const at::Tensor part =
        a.slice(2, first, first + length).bmm(b.slice(1, first, first + length)).to(at::kInt);
    total = total.defined() ? total.add_(part) : part;
  }
  return total;
}

at::Tensor ConvolveByMatrices(const Conv& op, const at::Tensor& x, const at::Tensor& weights,
                              int64_t run) {
  at::Tensor windows = ToImages(x);
  PadImages(windows, op.window, 0, /*native=*/false);
  int64_t axis = 2;
  for (const WindowAxis& along : {op.window.height, op.window.width}) {
    windows = windows.unfold(axis++, along.Extent(), along.stride)
                  .slice(-1, 0, along.Extent(), along.dilation);
  }
  // A view: [groups, images, height, width, and then as one filter].
  windows = windows.unflatten(1, {op.groups, -1}).permute({1, 0, 3, 4, 5, 6, 2});
  const at::Tensor filters = weights.flatten(1).unflatten(0, {op.groups, -1}).transpose(1, 2);

  std::vector<at::Tensor> sums;
  const int64_t images_at_a_time =
      std::max<int64_t>(kMostElements / (windows.numel() / windows.size(1)), 1);
  for (const at::Tensor& some : windows.split(images_at_a_time, 1)) {
    const at::Tensor patches = some.contiguous().view({op.groups, -1, filters.size(1)});
    sums.push_back(Multiply(patches, filters, run).transpose(0, 1));
  }
  return (sums.size() == 1 ? sums[0] : at::cat(sums))
      .reshape({x.size(0), x.size(1), windows.size(2), windows.size(3), weights.size(0)});
}

// Whole numbers up to `reach`. The rows at even positions are all close to it, which makes
// the largest sums, with their last bits in use.
at::Tensor TrialValues(at::IntArrayRef sizes, int32_t reach) {
  at::Tensor values = at::empty(sizes, at::kFloat);
  const int64_t depth = values.numel() / sizes[0];
  std::minstd_rand random(reach);
  int64_t position = 0;
  for (float& value : MutableSpanOf<float>(values)) {
    const int32_t choices = position++ / depth % 2 == 0 ? 2 : 2 * reach + 1;
    value = static_cast<float>(reach - static_cast<int32_t>(random() % choices));
  }
  return values;
}

void WarnOfSlowerMethod() {
  static std::once_flag once;
  std::call_once(once, [] {
    Tell(
        "warning: the card's float32 sums are not exact, so some layers use a slower method "
        "that is\n");
  });
}

}  // namespace

at::Tensor CardSums::Sum(const at::Tensor& x, const at::Tensor& weights) {
  const at::NoGradGuard no_gradients;
  auto found = methods_.find(x.sizes().vec());
  if (found == methods_.end()) {
    found = methods_.emplace(x.sizes().vec(), Try(x, weights)).first;
    if (found->second != Method::kFloat32) WarnOfSlowerMethod();
  }
  return SumBy(found->second, x, weights);
}

CardSums::Method CardSums::Try(const at::Tensor& x, const at::Tensor& weights) const {
  // The card's libraries choose their kernels by size, so it gets the whole batch. That repeats
  // two samples, which are all that the CPU computes.
  std::vector<int64_t> sizes = x.sizes().vec();
  sizes[0] = std::min<int64_t>(sizes[0], 2);
  const auto repeated = [&](const at::Tensor& samples) {
    std::vector<int64_t> times(samples.dim(), 1);
    times[0] = (x.size(0) + 1) / 2;
    return samples.to(x.device()).repeat(times).narrow(0, 0, x.size(0));
  };
  const at::Tensor inputs = TrialValues(sizes, input_reach_);
  const at::Tensor filters = TrialValues(weights.sizes(), weight_reach_);
  const at::Tensor expected = repeated(SumBy(Method::kOnCpu, inputs, filters).to(at::kInt));
  for (const Method method : {Method::kFloat32, Method::kFloat64}) {
    const at::Tensor found = SumBy(method, repeated(inputs), filters.to(x.device()));
    // A fraction would be a fault too.
    if (found.equal(expected.to(found.scalar_type()))) return method;
  }
  return Method::kOnCpu;
}

at::Tensor CardSums::SumBy(Method method, const at::Tensor& x, const at::Tensor& weights) const {
  if (method == Method::kOnCpu) {
    const AffineParams widest{.min = -input_reach_, .max = input_reach_};
    return SumParts(op_, x.cpu(), SplitExactly(weights.cpu(), widest)).to(x.device());
  }
  if (As<ChannelAffine>(op_) != nullptr) return WeightedSums(op_, x, weights);

  const auto* conv = As<Conv>(op_);
  // LibTorch's own kernel for these adds one product at a time.
  const bool depthwise = conv != nullptr && conv->groups > 1 && weights.size(-1) == 1;
  const int64_t depth = weights.numel() / weights.size(0);
  int64_t run = kLargestExactFloat / (int64_t{input_reach_} * weight_reach_);
  const bool wide = method == Method::kFloat64 || (depthwise && depth > run);
  if (wide) run = depth;
  const at::Tensor a = x.to(wide ? at::kDouble : at::kFloat);
  const at::Tensor b = weights.to(a.scalar_type());

  at::Tensor sums;
  if (depthwise) {
    sums = FromImages(TorchConv(*conv, a).Run(b, std::nullopt, /*cudnn=*/false), x.size(0));
  } else if (conv != nullptr) {
    sums = ConvolveByMatrices(*conv, a, b, run);
  } else {
    std::vector<int64_t> sizes = x.sizes().vec();
    sizes.back() = weights.size(0);
    sums = Multiply(a.reshape({1, -1, depth}), b.t().unsqueeze(0), run).view(sizes);
  }
  return (wide ? sums.to(at::kInt) : sums).contiguous();
}

}  // namespace tare::sim
