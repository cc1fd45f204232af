#ifndef TARE_CALIB_SIM_GPU_CUDA_CHECK_WORKSPACE_H_
#define TARE_CALIB_SIM_GPU_CUDA_CHECK_WORKSPACE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "calib/sim/gpu/cuda/check/device.h"

namespace tare::cuda {

enum class Placement : uint8_t { kAligned, kOffByOneElement };

// The tensors of one pass on a device, each between guards that show a stray write.
class Workspace {
 public:
  Workspace(Device& device, Placement placement) : device_(device), placement_(placement) {}

  template <typename T>
  T* Add(const std::vector<T>& values) {
    return static_cast<T*>(AddBytes(std::as_bytes(std::span(values)), alignof(T)));
  }
  // As floats, its bytes are NaN.
  template <typename T>
  T* AddBlank(size_t count) {
    return static_cast<T*>(AddBytes(std::vector(count * sizeof(T), kBlank), alignof(T)));
  }

  // For a table of pointers, which Read leaves out since it differs between devices.
  template <typename T>
  const T* AddTable(const std::vector<T>& entries) {
    const size_t bytes = entries.size() * sizeof(T);
    void* table = tables_.emplace_back(device_.Allocate(bytes + 1)).get();
    if (bytes > 0) device_.Copy(table, entries.data(), bytes);
    return static_cast<const T*>(table);
  }
  // For a tensor that the pass reads and then writes, so that it counts twice as traffic.
  template <typename T>
  T* AddInPlace(const std::vector<T>& values) {
    rewritten_bytes_ += values.size() * sizeof(T);
    return Add(values);
  }

  // The least that the pass must read and write.
  size_t traffic() const { return bytes_ + rewritten_bytes_; }
  // All tensors, end to end. Throws std::runtime_error if a guard was written to.
  std::vector<std::byte> Read() const;

 private:
  static constexpr std::byte kBlank{0xff};

  struct Tensor {
    std::shared_ptr<std::byte> memory;
    std::byte* data;
    size_t bytes;
  };

  void* AddBytes(std::span<const std::byte> values, size_t alignment);

  Device& device_;
  Placement placement_;
  std::vector<Tensor> tensors_;
  std::vector<std::shared_ptr<std::byte>> tables_;
  size_t bytes_ = 0;
  size_t rewritten_bytes_ = 0;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_CHECK_WORKSPACE_H_
