#ifndef TARE_SDK_OPS_TRANSPOSE_H_
#define TARE_SDK_OPS_TRANSPOSE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sdk/ops/permutation.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Puts the axes in another order.
struct Transpose {
  static constexpr std::string_view kName = "transpose";
  static constexpr OpTraits kTraits = {
      .takes = DataTypes::kAny,
      .pattern = Pattern::kReorders,
      .quant_rule = QuantRule::kSharedGrid,
      .computes = false,
  };

  Permutation permutation;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    BasicShape<Size> output;
    for (const int32_t axis : permutation) {
      if (static_cast<size_t>(axis) >= inputs[0].size() ||
          std::ranges::count(permutation, axis) > 1)
        break;
      output.push_back(inputs[0][axis]);
    }
    if (output.size() == inputs[0].size() && output.size() == permutation.size()) return output;
    return Misfit({permutation, " is no permutation of the axes of its input ", inputs[0]});
  }

  Status Check() const { return Demand(!permutation.empty(), "its input has no axis"); }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_TRANSPOSE_H_
