#include "calib/sim/gpu/kernels.h"

#include <ATen/Context.h>
#include <ATen/ops/empty.h>

#include <atomic>

namespace tare::gpu {
namespace {

std::atomic<Launcher> current_launcher = nullptr;
std::atomic<bool> gpu_has_bfloat16 = false;

}  // namespace

void SetLauncher(Launcher launcher, bool has_bfloat16) {
  current_launcher = launcher;
  gpu_has_bfloat16 = has_bfloat16;
}

at::ScalarType GradientType() {
  return gpu_has_bfloat16 && at::globalContext().allowTF32CuDNN(at::Float32Op::CONV) ? at::kBFloat16
                                                                                     : at::kFloat;
}

void Launch(const cuda::Pass& pass, at::Device device) {
  const Launcher launcher = current_launcher;
  TORCH_CHECK(launcher != nullptr, "there are no kernels for ", device);
  // It may be freed at once: LibTorch reuses memory only for later work on the same stream.
  at::Tensor scratch;
  if (const auto size = static_cast<int64_t>(cuda::ScratchSize(pass)); size > 0) {
    scratch = at::empty({size}, at::dtype(at::kFloat).device(device));
  }
  launcher(pass, Addresses(device).Of<float>(scratch), device);
}

}  // namespace tare::gpu
