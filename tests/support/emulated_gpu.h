#ifndef TARE_TESTS_SUPPORT_EMULATED_GPU_H_
#define TARE_TESTS_SUPPORT_EMULATED_GPU_H_

#include <atomic>
#include <cstdint>

// A GPU for tests, which OpenGpu opens. To LibTorch it is a device of its own, so a tensor on
// the wrong side is an error. LibTorch's operators run on the CPU, and Tare's kernels emulated.
// TARE_EMULATED_GPU_BYTES limits the size of a tensor.
namespace tare::gpu {

struct Emulation {
  // How often the host would have had to wait for a real GPU.
  std::atomic<int64_t> waits = 0;
  std::atomic<int64_t> uploads = 0;
  // What cuBLAS does with a product of int8 matrices. Releases of it have had both faults.
  enum class Products : uint8_t { kExact, kWrong, kRefused };
  Products products = Products::kExact;
};

Emulation& TheEmulation();

}  // namespace tare::gpu

#endif  // TARE_TESTS_SUPPORT_EMULATED_GPU_H_
