#include "calib/cuda/passes.h"

#include "calib/cuda/kernels/layout.h"

namespace tare::cuda {

size_t ScratchSize(const Pass& pass) {
  if (const auto* activations = std::get_if<ActivationGradientPass>(&pass)) {
    const ChannelLayout layout(activations->rows, activations->channels);
    return layout.blocks() * (1 + (activations->bias_gradient == nullptr ? 0 : layout.slots()));
  }
  if (const auto* weights = std::get_if<WeightGradientPass>(&pass)) {
    return RowLayout(weights->rows, weights->depth).blocks();
  }
  if (const auto* min_max = std::get_if<MinMaxPass>(&pass)) {
    return RowLayout(min_max->rows, min_max->depth).blocks() * sizeof(Extremes) / sizeof(float);
  }
  return 0;
}

}  // namespace tare::cuda
