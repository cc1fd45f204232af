#ifndef TARE_CALIB_SIM_GPU_CUDA_CHECK_DEVICE_H_
#define TARE_CALIB_SIM_GPU_CUDA_CHECK_DEVICE_H_

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>

#include "calib/sim/gpu/cuda/emulate.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// Where passes run. A failure throws std::runtime_error.
class Device {
 public:
  virtual ~Device() = default;

  // Aligned for the widest access.
  virtual std::shared_ptr<std::byte> Allocate(size_t bytes) = 0;
  // Either may be the host's memory.
  virtual void Copy(void* to, const void* from, size_t bytes) = 0;
  virtual void Run(const Pass& pass, float* scratch) = 0;
};

class EmulatedDevice : public Device {
 public:
  explicit EmulatedDevice(Order order = Order::kAscending) : order_(order) {}

  std::shared_ptr<std::byte> Allocate(size_t bytes) override {
    static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= 16);
    return {static_cast<std::byte*>(operator new(bytes)), [](void* p) { operator delete(p); }};
  }
  void Copy(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void Run(const Pass& pass, float* scratch) override { Emulate(pass, scratch, order_); }

 private:
  Order order_;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_CHECK_DEVICE_H_
