#ifndef TARE_SDK_ARITH_WEIGHT_BLOCK_H_
#define TARE_SDK_ARITH_WEIGHT_BLOCK_H_

#include <algorithm>
#include <cstdint>

#include "sdk/arith/limits.h"

namespace tare {

// The step and the zero point of some neighbours in a row of low-bit weights. The step is a whole
// multiple of the row's scale. The layer is thus one of int8 weights with a scale for each row, and
// its sums are exact integers in any order.
struct WeightBlock {
  int32_t multiplier = 1;
  int32_t zero_point = 0;

  // In one byte, the lowest `bits` bits have the zero point, counted from the lowest quantized
  // value. The others have the multiplier.
  static constexpr WeightBlock Unpack(uint8_t byte, int32_t bits) {
    return {byte >> bits, (byte & ((1 << bits) - 1)) - (1 << (bits - 1))};
  }
  constexpr uint8_t Pack(int32_t bits) const {
    return static_cast<uint8_t>(multiplier << bits | (zero_point + (1 << (bits - 1))));
  }

  // The largest that keeps every centered weight in [-127, 127].
  static constexpr int32_t MostMultiplier(int32_t zero_point, int32_t bits) {
    const int32_t half = 1 << (bits - 1);
    return kMaxWeight / std::max(zero_point + half, half - 1 - zero_point);
  }

  // In steps of the row's scale.
  constexpr int32_t Centered(int32_t quantized) const {
    return multiplier * (quantized - zero_point);
  }
};

}  // namespace tare

#endif  // TARE_SDK_ARITH_WEIGHT_BLOCK_H_
