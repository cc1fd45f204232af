#ifndef TARE_SDK_OPS_TOP_K_H_
#define TARE_SDK_OPS_TOP_K_H_

#include <cstdint>
#include <string_view>

#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// The largest or the smallest entries along an axis, from the most extreme on, and their positions.
// Of equal entries, the earlier comes first. NaN is the largest.
struct TopK {
  static constexpr std::string_view kName = "top_k";
  static constexpr OpTraits kTraits = {
      .takes = DataTypes::kAny,
      .gives_positions = true,
      .pattern = Pattern::kSelects,
      .computes = false,
  };

  int32_t axis = 0;
  int32_t count = 1;
  bool largest = true;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(ExpectAxis(inputs[0], axis));
    BasicShape<Size> output = inputs[0];
    if (count < 1 || (output[axis].is_static() && output[axis].factor() < count))
      return Misfit({"it cannot take ", count, " entries from an axis of size ", output[axis]});
    output[axis] = count;
    return output;
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_TOP_K_H_
