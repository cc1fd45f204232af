#ifndef TARE_SDK_FORMAT_PACKING_H_
#define TARE_SDK_FORMAT_PACKING_H_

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

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_PACKING_H_
