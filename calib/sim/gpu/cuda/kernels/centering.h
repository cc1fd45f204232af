#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_CENTERING_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_CENTERING_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/parameters.h"
#include "calib/sim/gpu/cuda/kernels/reduce.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// Each block takes one row. This is both a thread's share of it, and what finishes it.
template <typename Stage>
struct CenteredRow {
  CenteringPass<Stage> pass;

  TARE_DEVICE const CenteredLayer& LayerOf(int64_t block) const {
    return pass.layers[FindEntry(pass.layers, pass.layer_count, block)];
  }

  TARE_DEVICE float operator()(Thread thread) const {
    const CenteredLayer& layer = LayerOf(thread.block);
    const int64_t row = thread.block - layer.first;
    const int64_t depth = layer.depth;
    if (int64_t{thread.index} * kLanes >= depth) return 0;
    const Stage stage(layer, row);
    float* const weights = layer.weights + row * depth;
    float* const changed =
        Stage::kChangesGradients ? layer.weight_gradients + row * depth : weights;
    const float* const means = layer.mean_inputs + row / layer.rows_per_group * depth;
    const float* const columns = layer.weight_sizes.columns;
    float sum = 0;
    for (int64_t at = int64_t{thread.index} * kLanes; at < depth; at += kLanesPerBlock) {
      const Pack<float> values = Load(weights, at, depth);
      Pack<float> results = Stage::kChangesGradients ? Load(changed, at, depth) : values;
      const Pack<float> mean = Load(means, at, depth);
      const Pack<float> column = Load(columns, at, depth);
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        CenteredWeight weight{values.lane[i], results.lane[i], mean.lane[i], column.lane[i]};
        const float part = stage(weight);
        if (at + i < depth) sum += part;
        results.lane[i] = Stage::kChangesGradients ? weight.gradient : weight.value;
      }
      Store(results, changed, at, depth);
    }
    return sum;
  }

  TARE_DEVICE void operator()(int64_t block, float sum) const {
    const CenteredLayer& layer = LayerOf(block);
    Stage(layer, block - layer.first).Finish(layer, block - layer.first, sum);
  }
};

template <typename Stage, typename Launch>
void Schedule(const CenteringPass<Stage>& pass, float* /*scratch*/, Launch& launch) {
  launch(ReduceKernel<float, CenteredRow<Stage>, CenteredRow<Stage>>{{pass}, {pass}}, pass.rows);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_CENTERING_H_
