#ifndef TARE_SDK_RUNTIME_ALIGNED_BYTES_H_
#define TARE_SDK_RUNTIME_ALIGNED_BYTES_H_

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace tare::runtime {

inline constexpr size_t kAlignment = 64;
// Kernels may read this far past the end of a tensor.
inline constexpr size_t kOverread = 16;

struct FreeBytes {
  // False for a part of a larger block.
  bool owns = true;

  void operator()(std::byte* memory) const {
    if (owns) std::free(memory);
  }
};
using AlignedBytes = std::unique_ptr<std::byte, FreeBytes>;

// Memory for kernels, with room for their overreads. Null if there is too little.
inline AlignedBytes AllocateAligned(size_t bytes) {
  const size_t padded = (bytes + kOverread + kAlignment - 1) / kAlignment * kAlignment;
  return AlignedBytes(static_cast<std::byte*>(std::aligned_alloc(kAlignment, padded)));
}

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_ALIGNED_BYTES_H_
