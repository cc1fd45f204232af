#include "calib/sim/gpu/cuda/check/workspace.h"

#include <array>
#include <stdexcept>
#include <string>

namespace tare::cuda {
namespace {

// As long as a GPU's cache line, so that an aligned tensor starts one.
constexpr size_t kGuardBytes = 128;
using Guard = std::array<std::byte, kGuardBytes>;

constexpr Guard kGuard = [] {
  Guard guard{};
  guard.fill(std::byte{0x5a});
  return guard;
}();

}  // namespace

void* Workspace::AddBytes(std::span<const std::byte> values, size_t alignment) {
  const size_t start = kGuardBytes + (placement_ == Placement::kAligned ? 0 : alignment);
  const std::shared_ptr<std::byte> memory = device_.Allocate(start + values.size() + kGuardBytes);
  std::byte* data = memory.get() + start;
  device_.Copy(data - kGuardBytes, kGuard.data(), kGuardBytes);
  if (!values.empty()) device_.Copy(data, values.data(), values.size());
  device_.Copy(data + values.size(), kGuard.data(), kGuardBytes);
  tensors_.push_back({memory, data, values.size()});
  bytes_ += values.size();
  return data;
}

std::vector<std::byte> Workspace::Read() const {
  std::vector<std::byte> all(bytes_);
  std::byte* end = all.data();
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const Tensor& tensor = tensors_[i];
    if (tensor.bytes > 0) device_.Copy(end, tensor.data, tensor.bytes);
    end += tensor.bytes;
    for (const std::byte* place : {tensor.data - kGuardBytes, tensor.data + tensor.bytes}) {
      Guard found;
      device_.Copy(found.data(), place, kGuardBytes);
      if (found != kGuard) {
        throw std::runtime_error("a kernel wrote outside its tensor " + std::to_string(i));
      }
    }
  }
  return all;
}

}  // namespace tare::cuda
