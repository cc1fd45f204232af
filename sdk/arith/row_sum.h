#ifndef TARE_SDK_ARITH_ROW_SUM_H_
#define TARE_SDK_ARITH_ROW_SUM_H_

#include <array>
#include <cstddef>

namespace tare {

// A row of floats is added up in this many lanes, whatever the width of the CPU's vectors.
inline constexpr size_t kSumLanes = 16;

// Adds the upper half of the lanes to the lower, until one is left.
template <typename Sum>
constexpr Sum FoldLanes(std::array<Sum, kSumLanes> lanes) {
  for (size_t half = kSumLanes / 2; half > 0; half /= 2) {
    for (size_t lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  return lanes[0];
}

// Entry i goes to lane i mod kSumLanes. Zeros at the end of a row change nothing.
template <typename Sum = double>
constexpr Sum RowSum(const float* row, size_t length) {
  std::array<Sum, kSumLanes> lanes{};
  size_t first = 0;
  for (; first + kSumLanes <= length; first += kSumLanes) {
    for (size_t lane = 0; lane < kSumLanes; ++lane) lanes[lane] += row[first + lane];
  }
  for (size_t lane = 0; first + lane < length; ++lane) lanes[lane] += row[first + lane];
  return FoldLanes(lanes);
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_ROW_SUM_H_
