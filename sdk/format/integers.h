#ifndef TARE_SDK_FORMAT_INTEGERS_H_
#define TARE_SDK_FORMAT_INTEGERS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sdk/arith/element_type.h"

// Between the int64 that integers are computed in, and the bytes of their own type, which is not
// float32. The bytes need no alignment.
namespace tare::format {

void LoadIntegers(const std::byte* from, ElementType type, std::span<int64_t> to);
// A number that the type cannot hold wraps around.
void StoreIntegers(std::span<const int64_t> from, ElementType type, std::byte* to);

inline std::vector<int64_t> DecodeIntegers(std::span<const std::byte> bytes, ElementType type) {
  std::vector<int64_t> integers(bytes.size() / BytesOf(type));
  LoadIntegers(bytes.data(), type, integers);
  return integers;
}

inline std::vector<std::byte> EncodeIntegers(std::span<const int64_t> integers, ElementType type) {
  std::vector<std::byte> bytes(integers.size() * BytesOf(type));
  StoreIntegers(integers, type, bytes.data());
  return bytes;
}

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_INTEGERS_H_
