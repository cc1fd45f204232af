// Stands in for NVIDIA's driver, with one GPU that is too old unless FAKE_GPU_IS_RECENT is set.
#include <cstddef>
#include <cstdio>
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cuInit(unsigned /*flags*/) { return 0; }
int cuDriverGetVersion(int* version) { return *version = 13010, 0; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char* name, int size, int /*device*/) {
  return std::snprintf(name, size, "Fake GPU") > 0 ? 0 : 1;
}
int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  const int major = std::getenv("FAKE_GPU_IS_RECENT") == nullptr ? 6 : 12;
  return *value = attribute == 75 ? major : 1, 0;
}
int cuDeviceTotalMem_v2(size_t* bytes, int /*device*/) { return *bytes = size_t{8} << 30, 0; }
}
// NOLINTEND(readability-identifier-naming)
