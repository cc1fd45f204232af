#ifndef TARE_SDK_ARITH_BOX_H_
#define TARE_SDK_ARITH_BOX_H_

#include <algorithm>

namespace tare {

// A rectangle. Which of its two axes is the height makes no difference.
struct Box {
  float low[2];
  float high[2];

  // From two opposite corners, or else from the centre and the size.
  static Box Of(const float* numbers, bool centered) {
    Box box{};
    for (const int axis : {0, 1}) {
      const float a = numbers[axis];
      const float b = numbers[axis + 2];
      box.low[axis] = centered ? a - b / 2 : std::min(a, b);
      box.high[axis] = centered ? a + b / 2 : std::max(a, b);
    }
    return box;
  }

  float Area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

// Whether the intersection over the union is above the threshold. Boxes that only touch never
// overlap.
inline bool Overlap(const Box& a, const Box& b, float threshold) {
  float intersection = 1;
  for (const int axis : {0, 1}) {
    const float side = std::min(a.high[axis], b.high[axis]) - std::max(a.low[axis], b.low[axis]);
    if (!(side > 0)) return false;
    intersection *= side;
  }
  return intersection / (a.Area() + b.Area() - intersection) > threshold;
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_BOX_H_
