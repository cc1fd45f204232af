#ifndef TARE_SDK_OPS_ARG_MAX_H_
#define TARE_SDK_OPS_ARG_MAX_H_

#include <cstdint>
#include <string_view>

#include "sdk/ops/permutation.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// The position of the largest entry along an axis, which is left with size 1.
struct ArgMax {
  static constexpr std::string_view kName = "arg_max";
  static constexpr OpTraits kTraits = {
      .takes = DataTypes::kAny,
      .gives = OutputType::kInt64,
      .pattern = Pattern::kReduces,
      .layout = Layout::kAny,
      .quant_rule = QuantRule::kNoGrid,
  };

  int32_t axis = 0;
  // Of equal entries, the last wins rather than the first.
  bool last = false;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(ExpectAxis(inputs[0], axis));
    BasicShape<Size> output = inputs[0];
    output[axis] = 1;
    return output;
  }

  Permutation Reorder(const Permutation& order) {
    axis = Inverse(order)[axis];
    return order;
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_ARG_MAX_H_
