#ifndef TARE_SDK_OPS_COUNTING_H_
#define TARE_SDK_OPS_COUNTING_H_

#include <cstdint>
#include <string_view>

#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Reads only the size of one axis of its input.
struct Counting {
  static constexpr OpTraits kTraits = {
      .takes = DataTypes::kAny,
      .gives = OutputType::kInt64,
      .pattern = Pattern::kMeasures,
      .quant_rule = QuantRule::kNoGrid,
  };

  int32_t axis = 0;
};

// 0, 1, 2 and so on, for each entry along the axis.
struct Positions : Counting {
  static constexpr std::string_view kName = "positions";

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(ExpectAxis(inputs[0], axis));
    return BasicShape<Size>{inputs[0][axis]};
  }
};

// The number of entries along the axis, as a scalar.
struct AxisSize : Counting {
  static constexpr std::string_view kName = "axis_size";

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(ExpectAxis(inputs[0], axis));
    return BasicShape<Size>();
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_COUNTING_H_
