#include <cstdint>
#include <variant>

#include "calib/sim/gpu/cuda/kernels/all.h"
#include "calib/sim/gpu/cuda/launch.h"

namespace tare::cuda {
namespace {

// With 0, nvcc chooses.
template <typename Kernel>
constexpr int kResidentBlocksOf = 0;
template <typename Kernel>
  requires(Kernel::kResidentBlocks > 0)
constexpr int kResidentBlocksOf<Kernel> = Kernel::kResidentBlocks;

template <typename Kernel>
__global__ void __launch_bounds__(kThreads, kResidentBlocksOf<Kernel>)
    RunPhases(const Kernel kernel) {
  __shared__ typename Kernel::Shared shared;
  const Thread thread{blockIdx.x, static_cast<int>(threadIdx.x)};
  TARE_UNROLL
  for (int phase = 0; phase < Kernel::kPhases; ++phase) {
    if (phase > 0) __syncthreads();
    kernel.Run(phase, thread, shared);
  }
}

// Stops at the first error.
struct Launcher {
  cudaStream_t stream;
  cudaError_t error = cudaSuccess;

  template <typename Kernel>
  void operator()(Kernel kernel, int64_t blocks) {
    if (blocks > INT32_MAX) error = cudaErrorInvalidConfiguration;
    if (error != cudaSuccess || blocks == 0) return;
    void* arguments[] = {&kernel};
    error = cudaLaunchKernel(RunPhases<Kernel>, static_cast<unsigned>(blocks), kThreads, arguments,
                             0, stream);
  }
};

}  // namespace

cudaError_t Launch(const Pass& pass, float* scratch, cudaStream_t stream) {
  Launcher launcher{stream};
  std::visit([&](const auto& each) { Schedule(each, scratch, launcher); }, pass);
  return launcher.error;
}

}  // namespace tare::cuda
