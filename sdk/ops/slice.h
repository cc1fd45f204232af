#ifndef TARE_SDK_OPS_SLICE_H_
#define TARE_SDK_OPS_SLICE_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "sdk/arith/sampling.h"
#include "sdk/ops/permutation.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Takes evenly spaced entries along each axis, as Python's x[start:end:step] does.
struct Slice {
  static constexpr std::string_view kName = "slice";
  static constexpr OpTraits kTraits = {
      .takes = DataTypes::kAny,
      .pattern = Pattern::kPicks,
      .layout = Layout::kAny,
      .quant_rule = QuantRule::kSharedGrid,
      .computes = false,
  };

  // One entry for each axis.
  std::vector<SliceAxis> axes;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    BasicShape<Size> output = inputs[0];
    if (axes.size() != output.size() || output.empty())
      return Misfit({"it slices ", axes.size(), " axes, but its input is ", output});
    for (size_t axis = 0; axis < output.size(); ++axis) {
      const SliceAxis& slice = axes[axis];
      if (slice == SliceAxis{}) continue;
      if (slice.step == 0) return Misfit({"its step is 0"});
      output[axis] = SlicedSize(output[axis], slice);
    }
    return output;
  }

  Permutation Reorder(const Permutation& order) {
    axes = Permuted(axes, order);
    return order;
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_SLICE_H_
