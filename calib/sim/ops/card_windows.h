#ifndef TARE_CALIB_SIM_OPS_CARD_WINDOWS_H_
#define TARE_CALIB_SIM_OPS_CARD_WINDOWS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>

#include "calib/cuda/passes.h"
#include "calib/sim/signal.h"

// Windows over codes on a card.
namespace tare::sim {

// Cuts a batch into runs of images, each small enough for one pass, and calls visit(run, index of
// its first image). `sizes` end in the height, the width and the channels. `outputs` is the most
// elements that the pass writes for one output pixel.
void ForEachRun(const Window2d& window, at::IntArrayRef sizes, int64_t outputs,
                const std::function<void(const cuda::Sliding&, int64_t)>& visit);

// `codes` are [samples, N, H, W, C].
at::Tensor MaxPoolOnCard(const Window2d& window, const at::Tensor& codes);

// The same with a gradient, for which it keeps one byte for each output.
bool CanTrackMaxPool(const Window2d& window);
Signal TrackMaxPoolOnCard(const Window2d& window, Signal& x);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_CARD_WINDOWS_H_
