#ifndef TARE_SDK_OPS_SCAN_H_
#define TARE_SDK_OPS_SCAN_H_

#include <cstdint>
#include <string_view>

#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// The cumulative sum along an axis.
struct Scan {
  static constexpr std::string_view kName = "scan";
  static constexpr OpTraits kTraits = {.takes = DataTypes::kAny};

  int32_t axis = 0;
  // Each entry is left out of its own sum.
  bool exclusive = false;
  bool reverse = false;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(ExpectAxis(inputs[0], axis));
    return inputs[0];
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_SCAN_H_
