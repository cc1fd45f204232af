// The limits of attention in integers. docs/reference/arithmetic.md has its formula.
#ifndef TARE_SDK_ARITH_ATTENTION_H_
#define TARE_SDK_ARITH_ATTENTION_H_

#include <cstdint>

namespace tare {

// The largest quantized values. Keys have outlier channels, which 8 bits would not hold.
inline constexpr int32_t kKeyLimit = 2047;
inline constexpr int32_t kValueLimit = 127;
inline constexpr int32_t kAttentionWeightLimit = 32767;

// So that a query times a key fits int32.
inline constexpr int32_t kMaxHeadSize = 512;
// So that the two words of a weighted sum of values are exact as floats.
inline constexpr int32_t kMaxKeys = 1 << 17;

// A row's range is at least this, and so no subnormal number changes a result.
inline constexpr float kSmallestRange = 0x1p-40f;
// Added to the score of a masked key. It is finite, since a padding token may see no other.
inline constexpr float kMaskedScore = -0x1p100f;

}  // namespace tare

#endif  // TARE_SDK_ARITH_ATTENTION_H_
