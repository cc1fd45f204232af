// The kernels that summarize a tensor for observers.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_STATISTICS_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_STATISTICS_H_

#include <cmath>
#include <cstdint>
#include <limits>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/reduce.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

struct MinMaxShare {
  MinMaxPass pass;
  RowLayout layout;

  TARE_DEVICE Extremes operator()(Thread thread) const {
    Extremes extremes{};
    const float* row = pass.values + layout.RowOf(thread) * pass.depth;
    VisitValues(row, layout.WalkOf(thread), [&](float x) {
      extremes = Merge(extremes, {x, std::isnan(x) ? std::numeric_limits<float>::infinity() : x});
    });
    return extremes;
  }
};

template <typename Launch>
void Schedule(const MinMaxPass& pass, float* scratch, Launch& launch) {
  const RowLayout layout(pass.rows, pass.depth);
  ScheduleReduction(MinMaxShare{pass, layout}, layout.blocks_per_row(), pass.extremes, pass.rows,
                    scratch, launch);
}

// Each block counts in shared memory, and then adds what it found to the total.
struct HistogramKernel {
  static constexpr int32_t kBins = kHistogramBins;
  struct Shared {
    uint32_t counts[kBins + 1];
  };
  static constexpr int kPhases = 3;
  // Fewer than other kernels have, since each ends with thousands of atomic additions.
  static constexpr int64_t kMostBlocks = 512;

  HistogramPass pass;
  RowLayout layout;

  TARE_DEVICE void Run(int phase, Thread thread, Shared& shared) const {
    if (phase == 0) {
      for (int i = thread.index; i <= kBins; i += kThreads) shared.counts[i] = 0;
    } else if (phase == 1) {
      Count(thread, shared);
    } else {
      for (int i = thread.index; i <= kBins; i += kThreads) {
        if (shared.counts[i] != 0) AtomicAdd(pass.counts[i], shared.counts[i]);
      }
    }
  }

  TARE_DEVICE void Count(Thread thread, Shared& shared) const {
    const float bins_per_unit = 1 / BinWidthFor(pass.extremes->min, pass.extremes->max);
    // In a register: after a ReLU, half of all threads would queue for this one count.
    uint32_t zeros = 0;
    VisitValues(pass.values, layout.WalkOf(thread), [&](float x) {
      if (x == 0) {
        ++zeros;
        return;
      }
      const float position = ClampSteps(x * bins_per_unit, -kZeroBin, kZeroBin - 1);
      AtomicAdd(shared.counts[kZeroBin + static_cast<int32_t>(std::floor(position))], 1);
    });
    AtomicAdd(shared.counts[kBins], zeros);
  }
};

template <typename Launch>
void Schedule(const HistogramPass& pass, float* /*scratch*/, Launch& launch) {
  const RowLayout layout(1, pass.count, kLanes, HistogramKernel::kMostBlocks);
  launch(HistogramKernel{pass, layout}, layout.blocks());
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_STATISTICS_H_
