#include "calib/sim/gpu/cuda/check/gpu.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "calib/sim/gpu/cuda/launch.h"

namespace tare::cuda {
namespace {

void Check(cudaError_t error, const std::string& action) {
  if (error != cudaSuccess) {
    throw std::runtime_error("cannot " + action + ": " + cudaGetErrorString(error));
  }
}

void RequireDriver() {
  int version = 0;
  Check(cudaDriverGetVersion(&version), "ask for the driver's version");
  if (version / 1000 >= CUDART_VERSION / 1000) return;
  const std::string found = version == 0
                                ? "no NVIDIA driver is installed"
                                : "the driver is for CUDA " + std::to_string(version / 1000);
  throw std::runtime_error(found + "; install one for CUDA " +
                           std::to_string(CUDART_VERSION / 1000) + " or later");
}

}  // namespace

Gpu::Gpu() {
  RequireDriver();
  cudaDeviceProp properties{};
  if (const cudaError_t error = cudaGetDeviceProperties(&properties, 0); error != cudaSuccess) {
    throw std::runtime_error(std::string(cudaGetErrorString(error)) +
                             "; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  const int architecture = properties.major * 10 + properties.minor;
  name_ = std::string(properties.name) + " (sm_" + std::to_string(architecture) + ")";
  if (architecture < 75) throw std::runtime_error(name_ + " is too old; use sm_75 or later");
  Check(cudaStreamCreate(&stream_), "create a stream");
  Check(cudaEventCreate(&start_), "create an event");
  Check(cudaEventCreate(&stop_), "create an event");
}

Gpu::~Gpu() {
  cudaEventDestroy(stop_);
  cudaEventDestroy(start_);
  cudaStreamDestroy(stream_);
}

std::shared_ptr<std::byte> Gpu::Allocate(size_t bytes) {
  void* memory = nullptr;
  Check(cudaMalloc(&memory, bytes), "allocate " + std::to_string(bytes) + " bytes on the GPU");
  return {static_cast<std::byte*>(memory), cudaFree};
}

void Gpu::Copy(void* to, const void* from, size_t bytes) {
  Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "start a copy");
  Check(cudaStreamSynchronize(stream_), "finish a copy");
}

void Gpu::Run(const Pass& pass, float* scratch) {
  Check(Launch(pass, scratch, stream_), "launch a kernel");
  Check(cudaStreamSynchronize(stream_), "finish a kernel");
}

double Gpu::SecondsToRun(const Pass& pass, float* scratch) {
  return Seconds([&] { return Launch(pass, scratch, stream_); });
}

double Gpu::SecondsToCopy(size_t bytes) {
  const std::shared_ptr<std::byte> from = Allocate(bytes);
  const std::shared_ptr<std::byte> to = Allocate(bytes);
  return Seconds([&] {
    return cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice, stream_);
  });
}

double Gpu::Seconds(const std::function<cudaError_t()>& queue) {
  constexpr int kRunsPerRound = 20;
  std::array<float, 9> milliseconds{};
  for (float& round : milliseconds) {
    // Untimed: it keeps the GPU busy while the host queues the rest.
    Check(queue(), "queue work");
    Check(cudaEventRecord(start_, stream_), "record an event");
    for (int run = 0; run < kRunsPerRound; ++run) Check(queue(), "queue work");
    Check(cudaEventRecord(stop_, stream_), "record an event");
    Check(cudaEventSynchronize(stop_), "finish the timed work");
    Check(cudaEventElapsedTime(&round, start_, stop_), "read the time");
  }
  std::ranges::sort(milliseconds);
  return milliseconds[milliseconds.size() / 2] / 1e3 / kRunsPerRound;
}

}  // namespace tare::cuda
