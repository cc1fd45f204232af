#include "calib/doctor/cuda_driver.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

namespace tare {

Result<CudaDriver> FindCudaDriver() {
  // From cuda.h.
  constexpr int kNoDevice = 100;
  constexpr int kCapabilityMajor = 75;
  constexpr int kCapabilityMinor = 76;

  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) return IoError("none: libcuda.so.1 cannot be loaded");
  const auto call = [&]<typename... Arguments>(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
    return function == nullptr ? -1 : function(arguments...);
  };
  CudaDriver driver;
  const int started = call("cuInit", 0U);
  if ((started != 0 && started != kNoDevice) || call("cuDriverGetVersion", &driver.version) != 0) {
    return IoError(fmt::format("installed, but it does not start (error {})", started));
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
    driver.cards.push_back({name.data(), 10 * major + minor, bytes});
  }
  return driver;
}

}  // namespace tare
