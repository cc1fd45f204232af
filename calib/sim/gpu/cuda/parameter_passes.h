// The passes over all of a model's parameters. Launching a kernel for each tensor would take longer
// than the work, so each reads a table of tensors, which is in the GPU's memory too. See passes.h
// for what holds of all passes.
#ifndef TARE_CALIB_SIM_GPU_CUDA_PARAMETER_PASSES_H_
#define TARE_CALIB_SIM_GPU_CUDA_PARAMETER_PASSES_H_

#include <cstdint>

namespace tare::cuda {

// One step of AdamW, or of SGD with momentum, by LibTorch's formulas.
struct OptimizerPass {
  // The pass cuts each tensor into chunks of this many elements.
  static constexpr int64_t kChunk = 4096;

  struct Tensor {
    // The chunks of all tensors before it.
    int64_t first;
    int64_t count;
    float rate;
    float weight_decay;
    const float* gradient;
    float* values;
    float* mean;
    // Null for SGD.
    float* mean_square;
  };

  const Tensor* tensors = nullptr;
  int32_t tensor_count = 0;
  int64_t chunks = 0;
  // For SGD, this is the momentum.
  float mean_decay = 0.0f;
  // The rest are AdamW's. A correction is 1 - decay^steps.
  float square_decay = 0.0f;
  float mean_correction = 1.0f;
  float square_correction = 1.0f;
  float epsilon = 0.0f;
  // [2, tensors], for the gradients and for the new values. The pass writes an infinity where the
  // square of an element is not finite, and leaves the others.
  float* faults = nullptr;
};

// For each output channel of some layers: the sum of its weights' magnitudes, and its bias.
struct ChannelSummaryPass {
  struct Layer {
    // The channels of all layers before it.
    int64_t first;
    int64_t depth;
    const float* weights;
    const float* bias;
  };

  const Layer* layers = nullptr;
  int32_t layer_count = 0;
  int64_t channels = 0;
  float* magnitudes = nullptr;
  float* biases = nullptr;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_PARAMETER_PASSES_H_
