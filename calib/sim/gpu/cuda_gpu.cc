// For a LibTorch with CUDA. It includes only the headers that every LibTorch has, so it
// compiles against the one for the CPU too.
#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/ones.h>
#include <fmt/format.h>

#include <exception>
#include <string_view>

#include "calib/sim/gpu/cuda/launch.h"
#include "calib/sim/gpu/cuda_driver.h"
#include "calib/sim/gpu/gpu.h"
#include "calib/sim/gpu/kernels.h"
#include "calib/sim/gpu/memory.h"

namespace tare::gpu {
namespace {

void LaunchOnCurrentStream(const cuda::Pass& pass, float* scratch, at::Device device) {
  const c10::DeviceGuard guard(device);
  const auto stream =
      static_cast<cudaStream_t>(at::accelerator::getCurrentStream(device.index()).native_handle());
  // The kernels have a CUDA runtime of their own, and autograd's threads may be new to it.
  cudaError_t error = cudaSetDevice(device.index());
  if (error == cudaSuccess) error = cuda::Launch(pass, scratch, stream);
  TORCH_CHECK(error == cudaSuccess, "cannot launch a kernel: ", cudaGetErrorString(error));
}

// It leaves out what LibTorch's allocator holds for reuse.
int64_t FreeBytes(at::Device device) {
  size_t free = 0;
  size_t total = 0;
  TORCH_CHECK(
      cudaSetDevice(device.index()) == cudaSuccess && cudaMemGetInfo(&free, &total) == cudaSuccess,
      "cannot ask the GPU for its free memory");
  return static_cast<int64_t>(free);
}

// Runs a kernel of Tare's, and one of each library that loads when it is first used.
void TryOut(at::Device device) {
  const at::Tensor codes = at::ones({1}, at::dtype(at::kChar).device(device));
  const at::Tensor real = at::ones({1}, at::dtype(at::kFloat).device(device));
  const Addresses on(device);
  Launch(cuda::DequantizePass{1, on.Of<int8_t>(codes), {.scale = 3}, on.Of<float>(real)}, device);
  const at::Tensor image = real.view({1, 1, 1, 1});
  const at::Tensor result = at::conv2d(image, image)[0].bmm(image[0]);
  TORCH_CHECK(result.item<float>() == 3 * 3 * 3, "a kernel gave a wrong result");
}

}  // namespace

bool IsBuiltForCuda() { return true; }

Result<Gpu> OpenGpu(int index) {
  TARE_ASSIGN_OR_RETURN(const CudaGpu gpu, FindUsableGpu(index));
  const at::Device device(at::kCUDA, static_cast<at::DeviceIndex>(index));
  try {
    at::globalContext().lazyInitDevice(at::kCUDA);
    // Pinned memory, too, makes a context on the current GPU.
    at::accelerator::setDeviceIndex(device.index());
    // So that a run that resumes repeats the same arithmetic.
    at::globalContext().setDeterministicCuDNN(true);
    constexpr int kFirstWithBfloat16 = 80;
    SetLauncher(LaunchOnCurrentStream, gpu.architecture >= kFirstWithBfloat16);
    SetMemoryGauge(FreeBytes);
    TryOut(device);
  } catch (const std::exception& error) {
    const std::string_view what = error.what();
    return Unsupported(fmt::format("GPU {}, {}, does not work: {}", index, gpu.name,
                                   what.substr(0, what.find('\n'))));
  }
  return Gpu{device, gpu.name};
}

}  // namespace tare::gpu
