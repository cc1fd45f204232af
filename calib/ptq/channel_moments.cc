#include "calib/ptq/channel_moments.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "sdk/arith/wide_vectors.h"

namespace tare {
namespace {

enum Moment : uint8_t { kMinimum, kMaximum, kSum, kSquares, kMoments };

// These many channels are reduced together, in registers.
constexpr int64_t kLanes = 32;
// Floats add up no more rows than this.
constexpr int64_t kRowsPerPart = 256;

at::Tensor RowsOf(const at::Tensor& batch) {
  return batch.reshape({batch.size(0), -1, batch.size(-1)});
}

// Writes the moments of `lanes` channels, or only their sums, `channels` apart.
template <bool kAll>
void AddRows(const float* from, int64_t rows, int64_t channels, auto lanes, double* to) {
  std::array<std::array<float, kLanes>, kMoments> moments{};
  for (int64_t c = 0; c < lanes; ++c) moments[kMinimum][c] = moments[kMaximum][c] = from[c];
  for (int64_t row = 0; row < rows; ++row, from += channels) {
#pragma omp simd
    for (int64_t c = 0; c < lanes; ++c) {
      const float x = from[c];
      moments[kSum][c] += x;
      if constexpr (kAll) {
        moments[kMinimum][c] = x < moments[kMinimum][c] ? x : moments[kMinimum][c];
        moments[kMaximum][c] = x > moments[kMaximum][c] ? x : moments[kMaximum][c];
        moments[kSquares][c] += x * x;
      }
    }
  }
  for (int64_t i = 0; i < (kAll ? int64_t{kMoments} : 1); ++i) {
    std::copy_n(moments[kAll ? i : int64_t{kSum}].begin(), int64_t{lanes}, to + i * channels);
  }
}

// [calls, parts, moments, channels]
template <bool kAll>
at::Tensor ReduceParts(const at::Tensor& batch) {
  constexpr int64_t kElementsPerTask = 32768;
  const at::Tensor dense = RowsOf(batch).contiguous();
  const int64_t rows = dense.size(1);
  const int64_t channels = dense.size(2);
  // A part is read once for each kLanes channels, so it must stay in cache.
  const int64_t part_rows = std::clamp<int64_t>(kElementsPerTask / 4 / channels, 32, kRowsPerPart);
  const int64_t parts = (rows + part_rows - 1) / part_rows;
  const int64_t moments = kAll ? int64_t{kMoments} : 1;
  at::Tensor results = at::empty({dense.size(0), parts, moments, channels}, at::kDouble);
  const auto reduce_part = [=, values = dense.const_data_ptr<float>(),
                            all = results.mutable_data_ptr<double>()](int64_t part) {
    const int64_t first = part % parts * part_rows;
    const int64_t count = std::min(part_rows, rows - first);
    const float* from = values + (part / parts * rows + first) * channels;
    double* to = all + part * moments * channels;
    int64_t c = 0;
    for (; c + kLanes <= channels; c += kLanes) {
      AddRows<kAll>(from + c, count, channels, std::integral_constant<int64_t, kLanes>(), to + c);
    }
    for (; c + kLanes / 4 <= channels; c += kLanes / 4) {
      AddRows<kAll>(from + c, count, channels, std::integral_constant<int64_t, kLanes / 4>(),
                    to + c);
    }
    if (c < channels) AddRows<kAll>(from + c, count, channels, channels - c, to + c);
  };
  at::parallel_for(0, dense.size(0) * parts, kElementsPerTask / (part_rows * channels) + 1,
                   [&](int64_t begin, int64_t end) {
                     WithWideVectors([=] {
                       for (int64_t part = begin; part < end; ++part) reduce_part(part);
                     });
                   });
  return results;
}

// LibTorch's sum would choose its order by the shape.
at::Tensor AddParts(const at::Tensor& parts) {
  const int64_t channels = parts.size(2);
  at::Tensor totals = parts.new_zeros({parts.size(0), channels});
  const auto from = parts.accessor<double, 3>();
  for (int64_t call = 0; call < parts.size(0); ++call) {
    double* to = totals.mutable_data_ptr<double>() + call * channels;
    for (int64_t part = 0; part < parts.size(1); ++part) {
      std::transform(to, to + channels, from[call][part].data(), to, std::plus());
    }
  }
  return totals;
}

}  // namespace

at::Tensor ChannelSums(const at::Tensor& batch) {
  if (!batch.is_cpu()) return RowsOf(batch).sum(1, /*keepdim=*/false, at::kDouble);
  return AddParts(ReduceParts<false>(batch).squeeze(2));
}

at::Tensor ChannelMoments(const at::Tensor& batch) {
  if (!batch.is_cpu()) {
    const at::Tensor rows = RowsOf(batch);
    return at::stack({rows.amin(1), rows.amax(1), rows.sum(1), rows.square().sum(1)}, 1)
        .to(at::kDouble);
  }
  const at::Tensor parts = ReduceParts<true>(batch);
  return at::stack({parts.select(2, kMinimum).amin(1), parts.select(2, kMaximum).amax(1),
                    AddParts(parts.select(2, kSum)), AddParts(parts.select(2, kSquares))},
                   1);
}

}  // namespace tare
