#ifndef TARE_SDK_OPS_NON_MAX_SUPPRESSION_H_
#define TARE_SDK_OPS_NON_MAX_SUPPRESSION_H_

#include <cmath>
#include <cstdint>
#include <string_view>

#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Takes boxes [images, N, 4] and scores [images, classes, N]. For each image and class, it goes
// through the boxes from the highest score down, and keeps those that overlap no kept one. The
// output is [count, 3]: the image, the class and the box of each.
struct NonMaxSuppression {
  static constexpr std::string_view kName = "non_max_suppression";
  static constexpr OpTraits kTraits = {
      .roles = kTwoInputs,
      .gives = OutputType::kInt64,
      .counted_axis = 0,
      .pattern = Pattern::kSelects,
  };

  int32_t most_per_class = 1;
  // See Overlap, in sdk/arith/box.h.
  float iou_threshold = 0;
  // A box needs a score above it.
  float score_threshold = -INFINITY;
  bool centered = false;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    const BasicShape<Size>& boxes = inputs[0];
    const BasicShape<Size>& scores = inputs[1];
    if (boxes.size() != 3 || scores.size() != 3 || !MayEqual(boxes[2], 4) ||
        !MayEqual(boxes[0], scores[0]) || !MayEqual(boxes[1], scores[2])) {
      return Misfit({"its boxes are ", boxes, " and its scores ", scores,
                     ", but must be [images, N, 4] and [images, classes, N]"});
    }
    const bool is_limited = boxes[1].is_static() && boxes[1].factor() > most_per_class;
    return BasicShape<Size>{scores[0] * scores[1] * (is_limited ? Size(most_per_class) : boxes[1]),
                            3};
  }

  Status Check() const { return Demand(most_per_class > 0, "it keeps no box"); }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_NON_MAX_SUPPRESSION_H_
