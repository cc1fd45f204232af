#ifndef TARE_SDK_FORMAT_CHECKED_SIZE_H_
#define TARE_SDK_FORMAT_CHECKED_SIZE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "sdk/arith/sampling.h"

namespace tare::format {

// The device's Size for the rules in sdk/ops. It saturates, so no file can make it wrap around.
class CheckedSize {
 public:
  CheckedSize(int64_t value) : value_(value) {}

  static constexpr bool is_static() { return true; }
  int64_t factor() const { return value_; }
  std::string ToString() const { return std::to_string(value_); }

  bool operator==(const CheckedSize&) const = default;

  // Results are never negative, though an addend may be.
  friend CheckedSize operator+(CheckedSize a, CheckedSize b) {
    int64_t result = 0;
    return __builtin_add_overflow(a.value_, b.value_, &result) ? INT64_MAX : result;
  }
  friend CheckedSize operator*(CheckedSize a, CheckedSize b) {
    int64_t result = 0;
    return __builtin_mul_overflow(a.value_, b.value_, &result) ? INT64_MAX : result;
  }

  friend bool MayEqual(CheckedSize a, CheckedSize b) { return a == b; }
  friend CheckedSize DivideDown(CheckedSize size, int32_t divisor) { return size.value_ / divisor; }
  friend CheckedSize SlicedSize(CheckedSize size, const SliceAxis& slice) {
    return slice.Count(size.value_);
  }
  friend CheckedSize ElementCount(const std::vector<CheckedSize>& shape) {
    CheckedSize count = 1;
    for (const CheckedSize size : shape) count = count * size;
    return count;
  }

 private:
  int64_t value_;
};

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_CHECKED_SIZE_H_
