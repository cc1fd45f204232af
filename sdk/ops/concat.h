#ifndef TARE_SDK_OPS_CONCAT_H_
#define TARE_SDK_OPS_CONCAT_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "sdk/ops/permutation.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Joins tensors along an axis. Any may be a constant.
struct Concat {
  static constexpr std::string_view kName = "concat";
  static constexpr OpTraits kTraits = {
      .is_variadic = true,
      .takes = DataTypes::kAny,
      .pattern = Pattern::kJoins,
      .layout = Layout::kAny,
      .quant_rule = QuantRule::kSharedGrid,
      .computes = false,
  };

  int32_t axis = 0;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(ExpectAxis(inputs[0], axis));
    BasicShape<Size> output = inputs[0];
    for (const BasicShape<Size>& input : inputs.subspan(1)) {
      bool fits = input.size() == output.size();
      for (size_t i = 0; fits && i < input.size(); ++i)
        fits = std::cmp_equal(i, axis) || MayEqual(input[i], output[i]);
      if (!fits)
        return Misfit(
            {"its inputs ", inputs[0], " and ", input, " differ on another axis than ", axis});
      for (size_t i = 0; i < input.size(); ++i) {
        if (std::cmp_equal(i, axis)) {
          output[i] = output[i] + input[i];
        } else if (input[i].is_static()) {
          output[i] = input[i];
        }
      }
    }
    return output;
  }

  Permutation Reorder(const Permutation& order) {
    axis = Inverse(order)[axis];
    return order;
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_CONCAT_H_
