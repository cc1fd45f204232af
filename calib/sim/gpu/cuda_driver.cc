#include "calib/sim/gpu/cuda_driver.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

namespace tare::gpu {

Result<CudaDriver> FindCudaDriver() {
  // From cuda.h.
  constexpr int kNoDevice = 100;
  constexpr int kCapabilityMajor = 75;
  constexpr int kCapabilityMinor = 76;

  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) return IoError("no NVIDIA driver is installed");
  const auto call = [&]<typename... Arguments>(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
    return function == nullptr ? -1 : function(arguments...);
  };
  CudaDriver driver;
  const int started = call("cuInit", 0U);
  if ((started != 0 && started != kNoDevice) || call("cuDriverGetVersion", &driver.version) != 0) {
    return IoError(fmt::format("the NVIDIA driver does not start (error {})", started));
  }
  int count = 0;
  if (started == 0) call("cuDeviceGetCount", &count);
  for (int i = 0; i < count; ++i) {
    int device = 0;
    int major = 0;
    int minor = 0;
    size_t bytes = 0;
    std::array<char, 256> name{};
    call("cuDeviceGet", &device, i);
    call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    call("cuDeviceGetAttribute", &major, kCapabilityMajor, device);
    call("cuDeviceGetAttribute", &minor, kCapabilityMinor, device);
    call("cuDeviceTotalMem_v2", &bytes, device);
    driver.gpus.push_back({name.data(), 10 * major + minor, bytes});
  }
  return driver;
}

Result<CudaGpu> FindUsableGpu(int index) {
  TARE_ASSIGN_OR_RETURN(const CudaDriver driver, FindCudaDriver());
  if (driver.gpus.empty()) {
    return Unsupported("the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  if (index >= std::ssize(driver.gpus)) {
    return Unsupported(
        fmt::format("there is no GPU {}, since this machine has {}", index, driver.gpus.size()));
  }
  const CudaGpu& gpu = driver.gpus[index];
  if (gpu.architecture < kOldestArchitecture) {
    return Unsupported(fmt::format("GPU {}, {}, is sm_{}, and Tare needs sm_{} or newer", index,
                                   gpu.name, gpu.architecture, kOldestArchitecture));
  }
  if (driver.version < kOldestDriver) {
    return Unsupported(fmt::format("the NVIDIA driver is for CUDA {}; install version 580 or later",
                                   driver.version / 1000));
  }
  return gpu;
}

}  // namespace tare::gpu
