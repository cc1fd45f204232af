#ifndef TARE_SDK_OPS_NON_ZERO_H_
#define TARE_SDK_OPS_NON_ZERO_H_

#include <iterator>
#include <string_view>

#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// The coordinates of the true entries, as [rank, count], in row-major order.
struct NonZero {
  static constexpr std::string_view kName = "non_zero";
  static constexpr OpTraits kTraits = {
      .roles = {OperandRole::kCondition},
      .gives = OutputType::kInt64,
      .counted_axis = 1,
      .pattern = Pattern::kSelects,
  };

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(ExpectAxis(inputs[0], 0));
    return BasicShape<Size>{Size(std::ssize(inputs[0])), ElementCount(inputs[0])};
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_NON_ZERO_H_
