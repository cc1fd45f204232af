#include "calib/sim/gpu/cuda/passes.h"

#include "calib/sim/gpu/cuda/kernels/backward.h"
#include "calib/sim/gpu/cuda/kernels/depthwise_gradient.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"

namespace tare::cuda {
namespace {

size_t ScratchOf(const auto& /*pass*/) { return 0; }

template <typename Unrounded, typename Gradient>
size_t ScratchOf(const ActivationGradientPass<Unrounded, Gradient>& pass) {
  const ChannelLayout layout(pass.rows, pass.channels);
  return layout.blocks() * (1 + (pass.bias_gradient == nullptr ? 0 : layout.slots()));
}

template <typename Gradient>
size_t ScratchOf(const AddGradientPass<Gradient>& pass) {
  return RowLayout(1, pass.count, kLanesOf<Gradient>).blocks();
}

template <typename Gradient>
size_t ScratchOf(const WeightGradientPass<Gradient>& pass) {
  const RowLayout layout = LayoutOf(pass);
  return pass.one_scale || layout.blocks_per_row() > 1 ? layout.blocks() : 0;
}

template <typename Gradient>
size_t ScratchOf(const DepthwiseGradientPass<Gradient>& pass) {
  return StripLayout(pass.input).parts() * pass.input.Taps() * pass.input.channels;
}

size_t ScratchOf(const MinMaxPass& pass) {
  return RowLayout(pass.rows, pass.depth).blocks() * sizeof(Extremes) / sizeof(float);
}

}  // namespace

size_t ScratchSize(const Pass& pass) {
  return std::visit([](const auto& each) { return ScratchOf(each); }, pass);
}

}  // namespace tare::cuda
