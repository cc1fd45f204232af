#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_OSCILLATION_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_OSCILLATION_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

struct OscillationKernel : IndependentThreads {
  OscillationPass pass;
  RowLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const int64_t row = layout.RowOf(thread);
    const Walk walk = layout.WalkOf(thread);
    const float gain = pass.gains[row];
    const AffineParams grid = pass.grids[row];
    for (int64_t at = walk.first; at < walk.count; at += walk.stride) {
      const int64_t i = row * pass.depth + at;
      float master = pass.masters[i];
      Track track = pass.tracks[i];
      HoldIfOscillating(master, track, gain, grid, pass.criterion);
      pass.masters[i] = master;
      pass.tracks[i] = track;
    }
  }
};

template <typename Launch>
void Schedule(const OscillationPass& pass, float* /*scratch*/, Launch& launch) {
  const RowLayout layout(pass.rows, pass.depth, /*lanes=*/1);
  launch(OscillationKernel{{}, pass, layout}, layout.blocks());
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_OSCILLATION_H_
