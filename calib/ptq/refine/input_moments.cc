#include "calib/ptq/refine/input_moments.h"

#include <ATen/Context.h>
#include <ATen/ops/constant_pad_nd.h>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "calib/data/training/random.h"
#include "calib/sim/gpu/transfer.h"
#include "calib/sim/tensors.h"

namespace tare::refine {
namespace {

constexpr int64_t kRowsPerDimension = 32;
constexpr int64_t kFewestRows = 1 << 15;
// Neighbouring patches are alike, so the rows come from at least this many calls.
constexpr int64_t kFewestCalls = 256;

// The pixels of the chosen patches, which are counted through all calls, images, rows and columns.
at::Tensor Patches(const Window2d& window, const at::Tensor& input,
                   const VectorChooser& choose_among) {
  const auto& [height, width] = window;
  const at::Tensor padded = at::constant_pad_nd(
      input.flatten(0, 1),
      {0, 0, width.pad_before, width.pad_after, height.pad_before, height.pad_after});
  const int64_t rows = (padded.size(1) - height.Extent()) / height.stride + 1;
  const int64_t columns = (padded.size(2) - width.Extent()) / width.stride + 1;
  const std::vector<int64_t> chosen = choose_among(input.size(1) * rows * columns);
  std::vector<int64_t> pixels;
  for (const int64_t patch : chosen) {
    const int64_t top =
        patch / (rows * columns) * padded.size(1) + patch / columns % rows * height.stride;
    const int64_t left = patch % columns * width.stride;
    for (int64_t y = 0; y < height.Extent(); y += height.dilation) {
      for (int64_t x = 0; x < width.Extent(); x += width.dilation) {
        pixels.push_back((top + y) * padded.size(2) + left + x);
      }
    }
  }
  return padded.flatten(0, 2)
      .index_select(0, gpu::Upload(sim::ToTensor(pixels), input.device()))
      .view({std::ssize(chosen), -1});
}

}  // namespace

at::Tensor InputVectors(const Op& op, const at::Tensor& input, const VectorChooser& choose_among) {
  if (const auto* conv = As<Conv>(op)) return Patches(conv->window, input, choose_among);
  const at::Tensor rows = input.flatten(0, -2);
  return rows.index_select(
      0, gpu::Upload(sim::ToTensor(choose_among(rows.size(0) / input.size(0))), rows.device()));
}

std::vector<int64_t> ChooseVectors(int64_t calls, int64_t per_call, int64_t taken,
                                   std::mt19937_64& random) {
  std::vector<int64_t> rows;
  for (int64_t call = 0; call < calls; ++call) {
    for (int64_t run = 0; run < taken; ++run) {
      const int64_t first = run * per_call / taken;
      const int64_t length = (run + 1) * per_call / taken - first;
      rows.push_back(call * per_call + first + feed::DrawBelow(length, random));
    }
  }
  return rows;
}

InputMoments::InputMoments(Op op, int64_t depth, uint64_t seed)
    : op_(std::move(op)),
      wanted_rows_(std::max(kRowsPerDimension * depth, kFewestRows)),
      random_(feed::RandomFor(feed::Purpose::kRows, seed)) {}

void InputMoments::Add(const at::Tensor& input) {
  if (has_enough() || input.numel() == 0) return;
  const at::NoTF32Guard full_precision;
  const at::Tensor vectors = InputVectors(op_, input, [&](int64_t per_call) {
    const int64_t taken = std::min(per_call, wanted_rows_ / kFewestCalls);
    const int64_t calls = std::min(input.size(0), (wanted_rows_ - rows_ + taken - 1) / taken);
    return ChooseVectors(calls, per_call, taken, random_);
  });
  if (rows_ == 0) {
    origin_ = vectors.mean(0);
    sums_ = vectors.new_zeros({vectors.size(1)});
    products_ = vectors.new_zeros({vectors.size(1), vectors.size(1)});
  }
  vectors.sub_(origin_);
  sums_.add_(vectors.sum(0));
  products_.addmm_(vectors.t(), vectors);
  rows_ += vectors.size(0);
}

at::Tensor InputMoments::Mean() const {
  return sums_.cpu().to(at::kDouble).div(rows_).add(origin_.cpu());
}

at::Tensor InputMoments::Covariance() const {
  const at::Tensor shift = sums_.cpu().to(at::kDouble).div(rows_);
  return products_.cpu().to(at::kDouble).div_(rows_).addr_(shift, shift, 1, -1);
}

}  // namespace tare::refine
