#ifndef TARE_SDK_RUNTIME_KERNELS_STRIDED_COPY_H_
#define TARE_SDK_RUNTIME_KERNELS_STRIDED_COPY_H_

#include <cstddef>
#include <cstring>

namespace tare::runtime::kernels {

// Copies `count` pieces of `length` bytes, which lie the strides apart.
inline void CopyStrided(const std::byte* from, ptrdiff_t from_stride, std::byte* to,
                        size_t to_stride, size_t length, size_t count) {
  const auto copy = [=](size_t bytes) __attribute__((always_inline)) {
    for (size_t i = 0; i < count; ++i)
      std::memcpy(to + i * to_stride, from + static_cast<ptrdiff_t>(i) * from_stride, bytes);
  };
  // A call of memcpy takes many times as long as moving one element.
  if (length == 1) {
    copy(1);
  } else if (length == 2) {
    copy(2);
  } else if (length == 4) {
    copy(4);
  } else if (length > 0) {
    copy(length);
  }
}

}  // namespace tare::runtime::kernels

#endif  // TARE_SDK_RUNTIME_KERNELS_STRIDED_COPY_H_
