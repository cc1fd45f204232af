#ifndef TARE_CALIB_SIM_OPS_WINDOW_H_
#define TARE_CALIB_SIM_OPS_WINDOW_H_

#include <ATen/core/Tensor.h>
#include <ATen/ops/constant_pad_nd.h>

#include <array>

#include "sdk/arith/window.h"

// Between [samples, N, H, W, C] and the NCHW images that LibTorch slides windows
// over. The memory stays channels-last, so nothing is copied.
namespace tare::sim {

inline at::Tensor ToImages(const at::Tensor& x) { return x.flatten(0, 1).permute({0, 3, 1, 2}); }

inline at::Tensor FromImages(const at::Tensor& images, int64_t samples) {
  return images.permute({0, 2, 3, 1}).unflatten(0, {samples, -1});
}

inline std::array<int64_t, 2> Both(const Window2d& window, int32_t WindowAxis::* field) {
  return {window.height.*field, window.width.*field};
}

// Pads the images in full, unless `native` and LibTorch's own padding, which is
// the same on both sides, will do. Returns what is left for LibTorch to pad.
inline std::array<int64_t, 2> PadImages(at::Tensor& images, const Window2d& window, float value,
                                        bool native) {
  const auto before = Both(window, &WindowAxis::pad_before);
  const auto after = Both(window, &WindowAxis::pad_after);
  if (before == after && (native || before == std::array<int64_t, 2>{})) return before;
  images = at::constant_pad_nd(images, {before[1], after[1], before[0], after[0]}, value);
  return {};
}

// A view of padded images as [samples, N, output H, output W, window H, window W, C].
inline at::Tensor WindowsOf(const Window2d& window, at::Tensor padded) {
  int64_t axis = 2;
  for (const WindowAxis& along : {window.height, window.width}) {
    padded = padded.unfold(axis++, along.Extent(), along.stride)
                 .slice(-1, 0, along.Extent(), along.dilation);
  }
  return padded.movedim(4, -1);
}

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_WINDOW_H_
