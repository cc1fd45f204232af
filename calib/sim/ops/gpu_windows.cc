#include "calib/sim/ops/gpu_windows.h"

#include <c10/util/accumulate.h>

#include <algorithm>
#include <vector>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/gpu/kernels.h"

namespace tare::sim {
namespace {

at::Tensor Pool(const Window2d& window, const at::Tensor& codes, const at::Tensor& winners) {
  const at::Tensor dense = codes.contiguous();
  at::Tensor largest = NewResult(window, dense, at::kChar);
  ForEachRun(window, dense.sizes(), dense.size(4), [&](const cuda::Sliding& run, int64_t first) {
    gpu::Launch(
        cuda::MaxPoolPass{run, ImageOf<int8_t>(dense, first), ImageOf<int8_t>(largest, first),
                          ImageOf<uint8_t>(winners, first)},
        dense.device());
  });
  return largest;
}

}  // namespace

void ForEachRun(const Window2d& window, at::IntArrayRef sizes, int64_t outputs,
                const std::function<void(const cuda::Sliding&, int64_t)>& visit) {
  // This also bounds the memory that patches take.
  constexpr int64_t kUsualElements = int64_t{1} << 29;
  const at::IntArrayRef image = sizes.slice(sizes.size() - 3);
  const int64_t images = c10::multiply_integers(sizes.slice(0, sizes.size() - 3));
  const int64_t elements =
      std::max(c10::multiply_integers(image),
               window.height.OutputSize(image[0]) * window.width.OutputSize(image[1]) * outputs);
  TORCH_CHECK(elements <= cuda::kMostWindowElements, "an image of ", image, " is too large");
  const int64_t at_a_time = std::max<int64_t>(kUsualElements / elements, 1);
  for (int64_t first = 0; first < images; first += at_a_time) {
    visit(
        {static_cast<int32_t>(std::min(at_a_time, images - first)), static_cast<int32_t>(image[0]),
         static_cast<int32_t>(image[1]), static_cast<int32_t>(image[2]), window},
        first);
  }
}

at::Tensor MaxPoolOnGpu(const Window2d& window, const at::Tensor& codes) {
  return Pool(window, codes, /*winners=*/{});
}

bool CanTrackMaxPool(const Window2d& window) {
  return cuda::Sliding{.window = window}.Taps() <= cuda::MaxPoolPass::kMostTaps;
}

Signal TrackMaxPoolOnGpu(const Window2d& window, Signal& x) {
  const at::Tensor winners = NewResult(window, x.codes(), at::kByte);
  const at::Tensor largest = Pool(window, x.codes(), winners);
  const auto backward = [window, winners, sizes = x.sizes().vec()](const at::Tensor& gradient) {
    const at::Tensor dense = gradient.contiguous();
    const at::Tensor of_input = dense.new_empty(sizes);
    ForEachRun(window, sizes, sizes.back(), [&](const cuda::Sliding& run, int64_t first) {
      gpu::WithGradientType(dense.scalar_type(), [&]<typename Gradient>() {
        gpu::Launch(cuda::MaxPoolGradientPass<Gradient>{run, ImageOf<uint8_t>(winners, first),
                                                        ImageOf<Gradient>(dense, first),
                                                        ImageOf<Gradient>(of_input, first)},
                    dense.device());
      });
    });
    return std::vector{of_input};
  };
  return Signal::OfCodes(
      largest, x.grid(),
      WithGradient(StandIn(largest, gpu::GradientType()), {x.tracked()}, backward));
}

bool HasDepthwiseGradients(const Window2d& window) {
  using Pass = cuda::DepthwiseGradientPass<float>;
  return Pass::Takes(window.height) && Pass::Takes(window.width);
}

std::pair<at::Tensor, at::Tensor> DepthwiseGradients(const Window2d& window,
                                                     const at::Tensor& codes, int32_t zero_point,
                                                     const at::Tensor& weights,
                                                     const at::Tensor& gradient) {
  const at::Tensor dense = codes.contiguous();
  const at::Tensor of_input = gradient.new_empty(codes.sizes());
  at::Tensor of_weights;
  const gpu::Addresses on(codes.device());
  ForEachRun(window, codes.sizes(), codes.size(4), [&](const cuda::Sliding& run, int64_t first) {
    const at::Tensor part = gradient.new_empty({run.channels, run.Taps()}, at::kFloat);
    gpu::WithGradientType(gradient.scalar_type(), [&]<typename Gradient>() {
      gpu::Launch(
          cuda::DepthwiseGradientPass<Gradient>{
              run, zero_point, ImageOf<int8_t>(dense, first), on.Of<int8_t>(weights),
              ImageOf<Gradient>(gradient, first), ImageOf<Gradient>(of_input, first),
              on.Of<float>(part)},
          codes.device());
    });
    of_weights = first == 0 ? part : of_weights.add_(part);
  });
  return {of_input, of_weights};
}

}  // namespace tare::sim
