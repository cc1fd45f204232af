#ifndef TARE_SDK_OPS_SOFTMAX_H_
#define TARE_SDK_OPS_SOFTMAX_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "sdk/arith/affine.h"
#include "sdk/arith/requantize.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Softmax over the last axis. Its table holds exp(x - max), for 0 to 255 steps below the maximum.
struct Softmax {
  static constexpr std::string_view kName = "softmax";
  static constexpr OpTraits kTraits = {
      .roles = {OperandRole::kData, OperandRole::kTable},
      .quant_rule = QuantRule::kOwnGrid,
  };
  using TableEntry = int32_t;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    if (inputs[0].empty()) return Misfit({"its input has no axis"});
    return inputs[0];
  }

  static Status CheckTable(std::span<const int32_t> table, const AffineParams& /*output*/) {
    const auto [lowest, highest] = std::ranges::minmax(table);
    return Demand(table[0] == kSoftmaxOne && highest == kSoftmaxOne && lowest >= 0,
                  "its table holds no exponentials");
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_SOFTMAX_H_
