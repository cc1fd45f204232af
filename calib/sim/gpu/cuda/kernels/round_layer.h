#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_ROUND_LAYER_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_ROUND_LAYER_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/reduce.h"
#include "calib/sim/gpu/cuda/passes.h"
#include "models/quant/bias_code.h"

namespace tare::cuda {

// Each block takes one row. A thread rounds its part, and returns the sum of that.
template <typename Gradient>
struct RoundWeightsShare {
  RoundLayerPass<Gradient> pass;

  TARE_DEVICE int32_t operator()(Thread thread) const {
    const int64_t start = thread.block * pass.depth;
    const AffineParams grid = OutputGrid<float>(pass.grids[thread.block]);
    int8_t* row = pass.codes + thread.block * pass.row_stride;
    int32_t sum = 0;
    for (int64_t at = int64_t{thread.index} * kLanes; at < pass.depth; at += kLanesPerBlock) {
      const Pack<float> weights = Load(pass.weights + start, at, pass.depth);
      Pack<int8_t> codes;
      Pack<Gradient> centered;
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        const int32_t code = Quantize(weights.lane[i], grid);
        codes.lane[i] = static_cast<int8_t>(code);
        centered.lane[i] = static_cast<Gradient>(static_cast<float>(code));
        sum += code;
      }
      Store(centered, pass.centered + start, at, pass.depth);
      if (pass.column_stride == 1) {
        Store(codes, row, at, pass.depth);
        continue;
      }
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        if (at + i < pass.depth) row[(at + i) * pass.column_stride] = codes.lane[i];
      }
    }
    return sum;
  }
};

template <typename Gradient>
struct RoundBias {
  RoundLayerPass<Gradient> pass;

  TARE_DEVICE void operator()(int64_t row, int32_t sum_of_weights) const {
    const float scale = pass.grids[row].scale;
    pass.bias_codes[row] =
        BiasCode(pass.bias[row], pass.input.scale, scale) - pass.input.zero_point * sum_of_weights;
    pass.multipliers[row] = ProductMultiplier(pass.input.scale, scale, pass.output_scale);
  }
};

template <typename Gradient, typename Launch>
void Schedule(const RoundLayerPass<Gradient>& pass, float* /*scratch*/, Launch& launch) {
  launch(ReduceKernel<int32_t, RoundWeightsShare<Gradient>, RoundBias<Gradient>>{{pass}, {pass}},
         pass.rows);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_ROUND_LAYER_H_
