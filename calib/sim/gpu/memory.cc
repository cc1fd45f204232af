#include "calib/sim/gpu/memory.h"

#include <atomic>

#include "calib/base/memory.h"

namespace tare::gpu {
namespace {

std::atomic<int64_t (*)(c10::Device)> gpu_gauge = nullptr;

}  // namespace

void SetMemoryGauge(int64_t (*gauge)(c10::Device device)) { gpu_gauge = gauge; }

int64_t AvailableMemory(c10::Device device) {
  const auto gauge = gpu_gauge.load();
  return device.is_cpu() || gauge == nullptr ? AvailableHostMemory() : gauge(device);
}

}  // namespace tare::gpu
