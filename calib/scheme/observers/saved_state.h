// Whether numbers from a checkpoint can be what an observer saved. NaN never is.
#ifndef TARE_CALIB_SCHEME_OBSERVERS_SAVED_STATE_H_
#define TARE_CALIB_SCHEME_OBSERVERS_SAVED_STATE_H_

#include <cmath>
#include <limits>

namespace tare {

inline bool IsFiniteFloat(double x) {
  return std::abs(x) <= std::numeric_limits<float>::max() && static_cast<float>(x) == x;
}

inline bool IsRange(double min, double max) {
  return IsFiniteFloat(min) && IsFiniteFloat(max) && min <= 0 && max >= 0;
}

inline bool IsCount(double x) { return x >= 0 && x <= 0x1p53 && x == std::floor(x); }

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_OBSERVERS_SAVED_STATE_H_
