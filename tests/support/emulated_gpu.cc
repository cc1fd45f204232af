#include "tests/support/emulated_gpu.h"

#include <ATen/Context.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>
#include <fmt/format.h>

#include <cstring>
#include <mutex>
#include <set>

#include "calib/sim/gpu/cuda/emulate.h"
#include "calib/sim/gpu/gpu.h"
#include "calib/sim/gpu/kernels.h"

namespace tare::gpu {
namespace {

constexpr int kGpus = 2;
// Whichever is asked for: a process uses only one.
const at::Device kDevice(at::kPrivateUse1, 0);

class Guard final : public c10::impl::NoOpDeviceGuardImpl<at::kPrivateUse1> {
 public:
  at::Device exchangeDevice(at::Device /*device*/) const override { return kDevice; }
  at::Device getDevice() const override { return kDevice; }
  c10::Stream getStream(at::Device /*device*/) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, kDevice);
  }
  c10::Stream getDefaultStream(at::Device device) const override { return getStream(device); }
  c10::Stream getNewStream(at::Device device, int /*priority*/) const override {
    return getStream(device);
  }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override { return stream; }
  void record(void** /*event*/, const c10::Stream& /*stream*/, at::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {}
  void block(void* /*event*/, const c10::Stream& /*stream*/) const override {}
};

class PinnedAllocator final : public c10::Allocator {
 public:
  static PinnedAllocator& Get() {
    static auto* const allocator = new PinnedAllocator;
    return *allocator;
  }

  at::DataPtr allocate(size_t bytes) override {
    void* block = c10::alloc_cpu(bytes);
    const std::scoped_lock lock(mutex_);
    blocks_.insert(block);
    return {block, block, Free, at::kCPU};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    std::memcpy(to, from, bytes);
  }
  bool Holds(const void* block) {
    const std::scoped_lock lock(mutex_);
    return blocks_.contains(block);
  }

 private:
  static void Free(void* block) {
    const std::scoped_lock lock(Get().mutex_);
    Get().blocks_.erase(block);
    c10::free_cpu(block);
  }

  std::mutex mutex_;
  std::set<const void*> blocks_;
};

struct Hooks final : at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(at::DeviceIndex /*index*/) const override { return true; }
  bool isPinnedPtr(const void* data) const override { return PinnedAllocator::Get().Holds(data); }
  c10::Allocator* getPinnedMemoryAllocator() const override { return &PinnedAllocator::Get(); }
};

// Before autograd counts the devices.
const bool kRegistered = [] {
  c10::register_privateuse1_backend("emulated");
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  const c10::impl::DeviceGuardImplRegistrar guard(at::kPrivateUse1, new Guard);
  return true;
}();

}  // namespace

Emulation& TheEmulation() {
  static Emulation emulation;
  return emulation;
}

bool IsBuiltForCuda() { return true; }

Result<Gpu> OpenGpu(int index) {
  if (index >= kGpus) return Unsupported(fmt::format("there is no GPU {}", index));
  at::globalContext().lazyInitDevice(at::kPrivateUse1);
  const auto emulate = [](const cuda::Pass& pass, float* scratch, at::Device /*device*/) {
    cuda::Emulate(pass, scratch, cuda::Order::kDescending);
  };
  SetLauncher(emulate, /*has_bfloat16=*/true);
  return Gpu{kDevice, "emulated GPU"};
}

}  // namespace tare::gpu
