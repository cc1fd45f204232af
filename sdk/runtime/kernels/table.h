#ifndef TARE_SDK_RUNTIME_KERNELS_TABLE_H_
#define TARE_SDK_RUNTIME_KERNELS_TABLE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sdk/runtime/xnnpack/library.h"

namespace tare::runtime::kernels {

// A function from int8 to int8.
class Table {
 public:
  // `results` is for the values from -128 up.
  explicit Table(std::span<const int8_t> results) {
    // The kernel indexes by the value's bits, where 0 comes first.
    std::ranges::rotate_copy(results, results.begin() + 128, table_.begin());
  }

  // May work in place. `count` must not be 0.
  void Map(const int8_t* from, size_t count, int8_t* to) const {
    kernel_(count, reinterpret_cast<const uint8_t*>(from), reinterpret_cast<uint8_t*>(to),
            table_.data());
  }

 private:
  xnnpack::LookupKernel kernel_ = xnnpack::GetLookupKernel();
  // The vector kernels load it with aligned instructions.
  alignas(64) std::array<uint8_t, 256> table_{};
};

}  // namespace tare::runtime::kernels

#endif  // TARE_SDK_RUNTIME_KERNELS_TABLE_H_
