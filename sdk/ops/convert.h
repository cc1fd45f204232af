#ifndef TARE_SDK_OPS_CONVERT_H_
#define TARE_SDK_OPS_CONVERT_H_

#include <string_view>

#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Quantizes a float tensor, or dequantizes a quantized one: the border of the layers that stay in
// float.
struct Convert {
  static constexpr std::string_view kName = "convert";
  static constexpr OpTraits kTraits = {
      .pattern = Pattern::kElementwise,
      .layout = Layout::kAny,
      .quant_rule = QuantRule::kOwnGrid,
      .converts = true,
      .computes = false,
  };

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    return inputs[0];
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_CONVERT_H_
