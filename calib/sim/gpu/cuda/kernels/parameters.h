#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_PARAMETERS_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_PARAMETERS_H_

#include <cmath>
#include <cstdint>
#include <limits>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/reduce.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// The index of the last entry whose `first` is not past the block.
template <typename Entry>
constexpr int32_t FindEntry(const Entry* table, int32_t count, int64_t block) {
  int32_t low = 0;
  for (int32_t high = count; high - low > 1;) {
    const int32_t middle = (low + high) / 2;
    (table[middle].first <= block ? low : high) = middle;
  }
  return low;
}

// Each block takes one chunk.
struct OptimizerKernel : IndependentThreads {
  OptimizerPass pass;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    const int32_t index = FindEntry(pass.tensors, pass.tensor_count, thread.block);
    const OptimizerPass::Tensor tensor = pass.tensors[index];
    const bool adam = tensor.mean_square != nullptr;
    const int64_t start = (thread.block - tensor.first) * OptimizerPass::kChunk;
    for (int64_t at = start + int64_t{thread.index} * kLanes;
         at < start + OptimizerPass::kChunk && at < tensor.count; at += kLanesPerBlock) {
      const Pack<float> gradient = Load(tensor.gradient, at, tensor.count);
      Pack<float> values = Load(tensor.values, at, tensor.count);
      Pack<float> mean = Load(tensor.mean, at, tensor.count);
      Pack<float> square = adam ? Load(tensor.mean_square, at, tensor.count) : Pack<float>{};
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        const float slope = gradient.lane[i];
        float& value = values.lane[i];
        value = adam ? Adam(tensor, value, slope, mean.lane[i], square.lane[i])
                     : Sgd(tensor, value, slope, mean.lane[i]);
        if (!(slope * slope < kInfinity)) pass.faults[index] = kInfinity;
        if (!(value * value < kInfinity)) pass.faults[pass.tensor_count + index] = kInfinity;
      }
      Store(values, tensor.values, at, tensor.count);
      Store(mean, tensor.mean, at, tensor.count);
      if (adam) Store(square, tensor.mean_square, at, tensor.count);
    }
  }

  TARE_DEVICE float Adam(const OptimizerPass::Tensor& tensor, float value, float slope, float& mean,
                         float& square) const {
    mean = pass.mean_decay * mean + (1 - pass.mean_decay) * slope;
    square = pass.square_decay * square + (1 - pass.square_decay) * slope * slope;
    const float spread = std::sqrt(square * (1 / pass.square_correction)) + pass.epsilon;
    const float decayed = value - tensor.rate * tensor.weight_decay * value;
    return decayed - tensor.rate / pass.mean_correction * mean / spread;
  }

  TARE_DEVICE float Sgd(const OptimizerPass::Tensor& tensor, float value, float slope,
                        float& mean) const {
    mean = pass.mean_decay * mean + (slope + tensor.weight_decay * value);
    return value - tensor.rate * mean;
  }
};

template <typename Launch>
void Schedule(const OptimizerPass& pass, float* /*scratch*/, Launch& launch) {
  launch(OptimizerKernel{{}, pass}, pass.chunks);
}

// Each block takes one channel.
struct MagnitudeShare {
  ChannelSummaryPass pass;

  TARE_DEVICE float operator()(Thread thread) const {
    const auto layer = pass.layers[FindEntry(pass.layers, pass.layer_count, thread.block)];
    const int64_t row = thread.block - layer.first;
    if (thread.index == 0) pass.biases[thread.block] = layer.bias[row];
    float sum = 0.0f;
    VisitValues(layer.weights + row * layer.depth,
                {int64_t{thread.index} * kLanes, kLanesPerBlock, layer.depth},
                [&](float weight) { sum += std::abs(weight); });
    return sum;
  }
};

template <typename Launch>
void Schedule(const ChannelSummaryPass& pass, float* /*scratch*/, Launch& launch) {
  launch(StoringKernel<float, MagnitudeShare>{{pass}, {pass.magnitudes}}, pass.channels);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_PARAMETERS_H_
