#ifndef TARE_MODELS_TFLITE_NEAREST_H_
#define TARE_MODELS_TFLITE_NEAREST_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "sdk/arith/sampling.h"

namespace tare::tflite {

inline NearestRule RuleFor(Coordinates mode) {
  return mode == Coordinates::kAsymmetric ? NearestRule::kDown : NearestRule::kHalfUp;
}

// How many outputs of an axis are other pixels than LiteRT takes in `mode`. It computes positions
// in float32, so one that is on the border of two pixels may fall to either side.
inline int64_t CountOtherPixels(const ResizeAxis& axis, NearestRule rule, Coordinates mode,
                                int64_t from, int64_t to) {
  const int64_t corners = mode == Coordinates::kAlignCorners && to > 1 ? 1 : 0;
  const float step = static_cast<float>(from - corners) / static_cast<float>(to - corners);
  int64_t count = 0;
  for (int64_t i = 0; i < to; ++i) {
    const float position =
        (static_cast<float>(i) + (mode == Coordinates::kHalfPixel ? 0.5f : 0)) * step;
    const auto pixel =
        static_cast<int64_t>(mode == Coordinates::kAlignCorners ? std::round(position) : position);
    if (std::min(pixel, from - 1) != axis.Around(i, from, to).Nearest(rule)) ++count;
  }
  return count;
}

}  // namespace tare::tflite

#endif  // TARE_MODELS_TFLITE_NEAREST_H_
