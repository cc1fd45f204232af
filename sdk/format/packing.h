#ifndef TARE_SDK_FORMAT_PACKING_H_
#define TARE_SDK_FORMAT_PACKING_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// Codes of `bits` bits in two's complement, back to back from the lowest bit of
// the first byte. Zeros fill the last byte.
namespace tare::format {

// Each code must fit the width.
std::vector<uint8_t> PackCodes(std::span<const int8_t> codes, int32_t bits);

// Fills `codes`, for which there must be enough bytes.
void UnpackCodes(std::span<const uint8_t> bytes, int32_t bits, std::span<int8_t> codes);

// One of them.
inline int8_t CodeAt(std::span<const uint8_t> bytes, int32_t bits, size_t index) {
  const uint64_t first_bit = uint64_t{index} * static_cast<uint32_t>(bits);
  const auto byte = static_cast<size_t>(first_bit / 8);
  const auto end = static_cast<int32_t>(first_bit % 8) + bits;
  const uint32_t word = bytes[byte] | (end > 8 ? uint32_t{bytes[byte + 1]} << 8 : 0);
  return static_cast<int8_t>(static_cast<int32_t>(word << (32 - end)) >> (32 - bits));
}

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_PACKING_H_
