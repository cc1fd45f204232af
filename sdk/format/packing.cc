#include "sdk/format/packing.h"

namespace tare::format {

std::vector<uint8_t> PackCodes(std::span<const int8_t> codes, int32_t bits) {
  std::vector<uint8_t> bytes;
  uint32_t pending = 0;
  int32_t pending_bits = 0;
  for (const int8_t code : codes) {
    pending |= (static_cast<uint32_t>(code) & ((1U << bits) - 1)) << pending_bits;
    pending_bits += bits;
    if (pending_bits < 8) continue;
    bytes.push_back(static_cast<uint8_t>(pending));
    pending >>= 8;
    pending_bits -= 8;
  }
  if (pending_bits > 0) bytes.push_back(static_cast<uint8_t>(pending));
  return bytes;
}

void UnpackCodes(std::span<const uint8_t> bytes, int32_t bits, std::span<int8_t> codes) {
  auto next = bytes.begin();
  uint32_t pending = 0;
  int32_t pending_bits = 0;
  for (int8_t& code : codes) {
    if (pending_bits < bits) {
      pending |= uint32_t{*next++} << pending_bits;
      pending_bits += 8;
    }
    // Up to the sign bit and back, which extends the sign.
    code = static_cast<int8_t>(static_cast<int32_t>(pending << (32 - bits)) >> (32 - bits));
    pending >>= bits;
    pending_bits -= bits;
  }
}

}  // namespace tare::format
