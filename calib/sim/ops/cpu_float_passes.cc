#include "calib/sim/ops/cpu_float_passes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "sdk/arith/float_function.h"
#include "sdk/arith/hybrid.h"
#include "sdk/arith/row_sum.h"
#include "sdk/arith/softmax.h"

namespace tare::sim {
namespace {

using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

// The columns of one matrix that a task multiplies, with its sums in registers.
template <typename Vector, int kVectors>
class Panel {
 public:
  static constexpr int kLanes = sizeof(Vector) / sizeof(float);
  static constexpr int64_t kWidth = kLanes * kVectors;
  static constexpr int64_t kRows = 6;

  Panel(const cuda::ProductPass& pass, int64_t matrix, int64_t column)
      : pass_(pass),
        matrix_(matrix),
        column_(column),
        columns_(std::min(kWidth, pass.columns - column)),
        packed_(pass.depth * kWidth) {
    const float* b = pass.b + matrix * pass.depth * pass.columns + column;
    for (int64_t k = 0; k < pass.depth; ++k)
      std::copy_n(b + k * pass.columns, columns_, &packed_[k * kWidth]);
    if (pass.bias != nullptr)
      std::copy_n(pass.bias + matrix * pass.columns + column, columns_, bias_);
  }

  void Multiply(int64_t first_row) const {
    const float* a[kRows];
    for (int64_t r = 0; r < kRows; ++r)
      a[r] =
          pass_.a + (matrix_ * pass_.rows + std::min(first_row + r, pass_.rows - 1)) * pass_.depth;
    float sums[kRows][kWidth];
    Sum(a, sums);
    for (int64_t r = 0; r < std::min(kRows, pass_.rows - first_row); ++r) {
      float* to = pass_.results + (matrix_ * pass_.rows + first_row + r) * pass_.columns + column_;
      Fill(to, 0, columns_, [row = sums[r], bias = bias_, bounds = pass_.bounds](int64_t c) {
        return Clamp(row[c] + bias[c], bounds);
      });
    }
  }

 private:
  void Sum(const float* const* a, float (*results)[kWidth]) const {
    Vector sums[kRows * kVectors] = {};
    for (int64_t k = 0; k < pass_.depth; ++k) {
#pragma GCC unroll 24
      for (int i = 0; i < kRows * kVectors; ++i) {
        Vector b;
        std::memcpy(&b, &packed_[k * kWidth + i % kVectors * kLanes], sizeof(b));
        const Vector before = sums[i];
        Vector after = before;
#pragma GCC unroll 16
        for (int lane = 0; lane < kLanes; ++lane)
          after[lane] = std::fma(a[i / kVectors][k], b[lane], before[lane]);
        sums[i] = after;
      }
    }
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) {
      const Vector sum = sums[i];
      std::memcpy(&results[i / kVectors][i % kVectors * kLanes], &sum, sizeof(sum));
    }
  }

  const cuda::ProductPass& pass_;
  int64_t matrix_;
  int64_t column_;
  int64_t columns_;
  std::vector<float> packed_;
  float bias_[kWidth] = {};
};

template <typename Kind>
void MultiplyInPanels(const cuda::ProductPass& pass, const auto& compiled) {
  constexpr int64_t kBlockRows = 64 * Kind::kRows;
  const int64_t across = (pass.columns + Kind::kWidth - 1) / Kind::kWidth;
  const int64_t down = (pass.rows + kBlockRows - 1) / kBlockRows;
  const int64_t work = std::min(pass.rows, kBlockRows) * pass.depth * Kind::kWidth / 16;
  at::parallel_for(0, pass.matrices * down * across, kElementsPerTask / (work + 1) + 1,
                   [&](int64_t begin, int64_t end) {
                     for (int64_t task = begin; task < end; ++task) {
                       const Kind panel(pass, task / across / down, task % across * Kind::kWidth);
                       const int64_t first = task / across % down * kBlockRows;
                       compiled([&] {
                         for (int64_t row = first; row < std::min(pass.rows, first + kBlockRows);
                              row += Kind::kRows)
                           panel.Multiply(row);
                       });
                     }
                   });
}

// In lanes, so that it vectorizes. It may miss a NaN.
float MaximumOf(const float* row, int64_t length) {
  constexpr int64_t kLanes = 16;
  std::array<float, kLanes> lanes{};
  lanes.fill(row[0]);
  int64_t first = 0;
  for (; first + kLanes < length; first += kLanes) {
    for (int64_t i = 0; i < kLanes; ++i) lanes[i] = std::max(lanes[i], row[first + i]);
  }
  return std::max(std::ranges::max(lanes), *std::max_element(row + first, row + length));
}

}  // namespace

void RunOnCpu(const cuda::FunctionPass& pass) {
  // A single number is repeated, so that one loop serves all.
  constexpr int64_t kRun = 1024;
  if (pass.count == 0) return;
  const std::vector<float> repeated(std::min(kRun, pass.count),
                                    pass.a_step == 0 ? *pass.a : *pass.b);
  ForEachRow((pass.count + kRun - 1) / kRun, kRun, [&](int64_t run) {
    const int64_t first = run * kRun;
    const float* a = pass.a_step == 0 ? repeated.data() : pass.a + first;
    const float* b = pass.b_step == 0 ? repeated.data() : pass.b + first;
    VisitFunction(pass.function, [&]<Function kFunction>() {
      Fill(pass.results + first, 0, std::min(kRun, pass.count - first),
           [a, b, zero = pass.zero](int64_t i) { return InFloat<kFunction>(a[i], b[i]) + zero; });
    });
  });
}

void RunOnCpu(const cuda::ProductPass& pass) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw"))
    return MultiplyInPanels<Panel<Floats16, 4>>(pass,
                                                [](const auto& body) { CallWithAvx512(body); });
#endif
  MultiplyInPanels<Panel<Floats8, 2>>(pass, [](const auto& body) { WithWideVectors(body); });
}

void RunOnCpu(const cuda::FloatDepthwisePass& pass) {
  const cuda::Sliding& input = pass.input;
  const int64_t channels = input.channels;
  const int64_t height = input.OutputHeight();
  const int64_t width = input.OutputWidth();
  const std::vector<float> padding(channels);
  ForEachRow(input.OutputPixels(), channels * input.Taps(), [&](int64_t pixel) {
    float* sums = pass.results + pixel * channels;
    std::fill_n(sums, channels, 0.0f);
    const float* weights = pass.weights;
    for (int32_t i = 0; i < input.window.height.size; ++i) {
      const int64_t row = input.window.height.Position(pixel / width % height, i);
      const int64_t line = (pixel / width / height * input.height + row) * input.width;
      for (int32_t j = 0; j < input.window.width.size; ++j, weights += channels) {
        const int64_t column = input.window.width.Position(pixel % width, j);
        const bool inside = row >= 0 && row < input.height && column >= 0 && column < input.width;
        const float* x = inside ? pass.values + (line + column) * channels : padding.data();
        Fill(sums, 0, channels, [=](int64_t c) { return std::fma(x[c], weights[c], sums[c]); });
      }
    }
    Fill(sums, 0, channels, [sums, bias = pass.bias, bounds = pass.bounds](int64_t c) {
      return Clamp(sums[c] + bias[c], bounds);
    });
  });
}

void RunOnCpu(const cuda::RowSumPass& pass) {
  ForEachRow(pass.rows, pass.length, [&](int64_t row) {
    pass.sums[row] = RowSum(pass.values + row * pass.length, pass.length);
  });
}

void RunOnCpu(const cuda::SoftmaxPass& pass) {
  const int64_t length = pass.length;
  ForEachRow(pass.rows, length, [&](int64_t row) {
    const float* x = pass.values + row * length;
    float* y = pass.results + row * length;
    const float maximum = MaximumOf(x, length);
    Fill(y, 0, length, [x, maximum](int64_t i) { return SoftmaxExp(x[i] - maximum); });
    Fill(y, 0, length,
         [y, factor = 1 / RowSum<float>(y, length)](int64_t i) { return y[i] * factor; });
  });
}

void RunOnCpu(const cuda::SerialSumPass& pass) {
  const int64_t width = pass.width;
  ForEachRow(pass.blocks, pass.length * width, [&](int64_t block) {
    const float* x = pass.values + block * pass.length * width;
    float* sums = pass.sums + block * (pass.is_cumulative ? pass.length : 1) * width;
    Fill(sums, 0, width, [x](int64_t j) { return 0.0f + x[j]; });
    for (int64_t i = 1; i < pass.length; ++i) {
      const float* before = sums;
      if (pass.is_cumulative) sums += width;
      Fill(sums, 0, width,
           [before, next = x + i * width](int64_t j) { return before[j] + next[j]; });
    }
  });
}

void RunOnCpu(const cuda::RowGridPass& pass) {
  std::transform(pass.extremes, pass.extremes + pass.rows, pass.grids, cuda::GridOfRow);
}

// Binary64 holds the sums exactly.
void RunOnCpu(const cuda::ScaleSumsPass& pass) {
  ForEachRow(pass.rows, pass.channels, [&](int64_t row) {
    const int64_t first = row * pass.channels;
    const int32_t* low = pass.low + first;
    const int32_t* high = pass.high != nullptr ? pass.high + first : low;
    const double high_weight = pass.high != nullptr ? 256 : 0;
    const AffineParams grid = pass.grids[row / pass.rows_per_grid];
    Fill(pass.results + first, 0, pass.channels, [=, own = pass](int64_t c) {
      const double sum = high_weight * high[c] + low[c] + own.offsets[c] -
                         static_cast<double>(grid.zero_point) * own.weight_sums[c];
      return Clamp(
          HybridResult(static_cast<float>(sum), grid.scale, own.weight_scales[c], own.bias[c]),
          own.bounds);
    });
  });
}

}  // namespace tare::sim
