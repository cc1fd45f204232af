#ifndef TARE_MODELS_QUANT_RANGE_H_
#define TARE_MODELS_QUANT_RANGE_H_

#include <algorithm>

#include "sdk/arith/affine.h"

namespace tare {

// An interval of real numbers that contains 0, so that 0 is on its grid.
struct Range {
  float min = 0.0f;
  float max = 0.0f;

  void Include(float x) {
    min = std::min(min, x);
    max = std::max(max, x);
  }
  void Include(const Range& other) {
    Include(other.min);
    Include(other.max);
  }
};

// The int8 grid that spans the range, moved by up to half a step so that a code
// stands for 0.
AffineParams GridFor(const Range& range);

}  // namespace tare

#endif  // TARE_MODELS_QUANT_RANGE_H_
