#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_FLOAT_LAYERS_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_FLOAT_LAYERS_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/passes.h"
#include "sdk/arith/float_function.h"
#include "sdk/arith/hybrid.h"
#include "sdk/arith/row_sum.h"
#include "sdk/arith/softmax.h"

namespace tare::cuda {

template <Function kFunction>
struct FunctionKernel : IndependentThreads {
  FunctionPass pass;
  RowLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const Walk walk = layout.WalkOf(thread);
    if (walk.first >= walk.count) return;
    const float one_a = *pass.a;
    const float one_b = *pass.b;
    const auto use = [&](int64_t at, const Pack<float>& a, const Pack<float>& b) {
      Pack<float> results;
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        results.lane[i] = InFloat<kFunction>(pass.a_step == 0 ? one_a : a.lane[i],
                                             pass.b_step == 0 ? one_b : b.lane[i]) +
                          pass.zero;
      }
      Store(results, pass.results, at, walk.count);
    };
    // In place of a single number, it loads the other operand again.
    ForEachPack<kLanes>(walk, use, pass.a_step == 0 ? pass.b : pass.a,
                        pass.b_step == 0 ? pass.a : pass.b);
  }
};

template <typename Launch>
void Schedule(const FunctionPass& pass, float* /*scratch*/, Launch& launch) {
  const auto layout = RowLayout::Streaming(1, pass.count);
  VisitFunction(pass.function, [&]<Function kFunction>() {
    launch(FunctionKernel<kFunction>{{}, pass, layout}, layout.blocks());
  });
}

// A thread for each lane of each row.
struct RowSumKernel {
  static constexpr int kRowsPerBlock = kThreads / kSumLanes;
  struct Shared {
    std::array<double, kSumLanes> lanes[kRowsPerBlock];
  };
  static constexpr int kPhases = 2;

  RowSumPass pass;

  TARE_DEVICE void Run(int phase, Thread thread, Shared& shared) const {
    const int own_row = phase == 0 ? thread.index / kSumLanes : thread.index;
    const int64_t row = thread.block * kRowsPerBlock + own_row;
    if (own_row >= kRowsPerBlock || row >= pass.rows) return;
    if (phase == 1) {
      pass.sums[row] = FoldLanes(shared.lanes[own_row]);
      return;
    }
    const int lane = thread.index % kSumLanes;
    const float* values = pass.values + row * pass.length;
    double sum = 0;
    TARE_UNROLL_BY_8
    for (int64_t i = lane; i < pass.length; i += kSumLanes) sum += values[i];
    shared.lanes[own_row][lane] = sum;
  }
};

template <typename Launch>
void Schedule(const RowSumPass& pass, float* /*scratch*/, Launch& launch) {
  launch(RowSumKernel{pass}, DivideUp(pass.rows, RowSumKernel::kRowsPerBlock));
}

// A thread for each lane of each row. The exponentials are computed twice, which is faster than
// storing them.
struct SoftmaxKernel {
  static constexpr int kRowsPerBlock = kThreads / kSumLanes;
  struct Shared {
    std::array<float, kSumLanes> maxima[kRowsPerBlock];
    std::array<float, kSumLanes> sums[kRowsPerBlock];
  };
  static constexpr int kPhases = 3;

  SoftmaxPass pass;

  TARE_DEVICE void Run(int phase, Thread thread, Shared& shared) const {
    const int own_row = thread.index / kSumLanes;
    const int lane = thread.index % kSumLanes;
    const int64_t row = thread.block * kRowsPerBlock + own_row;
    if (row >= pass.rows) return;
    const float* __restrict x = pass.values + row * pass.length;
    float* __restrict y = pass.results + row * pass.length;
    const auto each = [&](const auto& visit) {
      TARE_UNROLL_BY_8
      for (int64_t i = lane; i < pass.length; i += kSumLanes) visit(i);
    };
    float maximum = x[0];
    if (phase == 0) {
      each([&](int64_t i) { maximum = x[i] > maximum ? x[i] : maximum; });
      shared.maxima[own_row][lane] = maximum;
      return;
    }
    for (const float other : shared.maxima[own_row]) maximum = other > maximum ? other : maximum;
    if (phase == 1) {
      float sum = 0;
      each([&](int64_t i) { sum += SoftmaxExp(x[i] - maximum); });
      shared.sums[own_row][lane] = sum;
      return;
    }
    const float factor = 1 / FoldLanes(shared.sums[own_row]);
    each([&](int64_t i) { y[i] = SoftmaxExp(x[i] - maximum) * factor; });
  }
};

template <typename Launch>
void Schedule(const SoftmaxPass& pass, float* /*scratch*/, Launch& launch) {
  launch(SoftmaxKernel{pass}, DivideUp(pass.rows, SoftmaxKernel::kRowsPerBlock));
}

struct SerialSumKernel : IndependentThreads {
  SerialSumPass pass;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const int64_t own = thread.block * kThreads + thread.index;
    if (own >= pass.blocks * pass.width) return;
    const int64_t first = own / pass.width * pass.length * pass.width + own % pass.width;
    const float* __restrict values = pass.values + first;
    float* __restrict sums = pass.sums;
    float sum = 0;
    TARE_UNROLL_BY_8
    for (int64_t i = 0; i < pass.length; ++i) {
      sum += values[i * pass.width];
      if (pass.is_cumulative) sums[first + i * pass.width] = sum;
    }
    if (!pass.is_cumulative) sums[own] = sum;
  }
};

template <typename Launch>
void Schedule(const SerialSumPass& pass, float* /*scratch*/, Launch& launch) {
  launch(SerialSumKernel{{}, pass}, DivideUp(pass.blocks * pass.width, kThreads));
}

struct RowGridKernel : IndependentThreads {
  RowGridPass pass;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const int64_t row = thread.block * kThreads + thread.index;
    if (row < pass.rows) pass.grids[row] = GridOfRow(pass.extremes[row]);
  }
};

template <typename Launch>
void Schedule(const RowGridPass& pass, float* /*scratch*/, Launch& launch) {
  launch(RowGridKernel{{}, pass}, DivideUp(pass.rows, kThreads));
}

// The pass must have fewer than 2^31 elements.
template <bool kHasHigh>
struct ScaleSumsKernel : IndependentThreads {
  ScaleSumsPass pass;
  ChannelLayout layout;
  Divisor elements_per_grid;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const Walk walk = layout.WalkOf(thread);
    if (walk.first >= walk.count) return;
    int64_t offsets[kLanes];
    int32_t weight_sums[kLanes];
    float scales[kLanes];
    float bias[kLanes];
    TARE_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      const int32_t channel = layout.ChannelOf(walk.first + i);
      offsets[i] = static_cast<int64_t>(pass.offsets[channel]);
      weight_sums[i] = pass.weight_sums[channel];
      scales[i] = pass.weight_scales[channel];
      bias[i] = pass.bias[channel];
    }
    const auto use = [&](int64_t at, const Pack<int32_t>& low, const auto&... high) {
      Pack<float> results;
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        const auto element = static_cast<int32_t>(std::min(at + i, walk.count - 1));
        const AffineParams& grid = pass.grids[elements_per_grid.Quotient(element)];
        const int64_t sum = (offsets[i] + ... + (int64_t{256} * high.lane[i])) + low.lane[i] -
                            int64_t{grid.zero_point} * weight_sums[i];
        results.lane[i] = Clamp(
            HybridResult(static_cast<float>(sum), grid.scale, scales[i], bias[i]), pass.bounds);
      }
      Store(results, pass.results, at, walk.count);
    };
    if constexpr (kHasHigh) {
      ForEachPack<kLanes>(walk, use, pass.low, pass.high);
    } else {
      ForEachPack<kLanes>(walk, use, pass.low);
    }
  }
};

template <typename Launch>
void Schedule(const ScaleSumsPass& pass, float* /*scratch*/, Launch& launch) {
  const ChannelLayout layout(pass.rows, pass.channels);
  const Divisor divisor(pass.rows_per_grid * pass.channels);
  pass.high != nullptr ? launch(ScaleSumsKernel<true>{{}, pass, layout, divisor}, layout.blocks())
                       : launch(ScaleSumsKernel<false>{{}, pass, layout, divisor}, layout.blocks());
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_FLOAT_LAYERS_H_
