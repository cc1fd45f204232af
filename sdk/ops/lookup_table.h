#ifndef TARE_SDK_OPS_LOOKUP_TABLE_H_
#define TARE_SDK_OPS_LOOKUP_TABLE_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sdk/arith/affine.h"
#include "sdk/arith/function.h"
#include "sdk/ops/expression.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Any function of one tensor, element by element. Its table holds the int8 results for the
// quantized values from -128 up.
struct LookupTable {
  static constexpr std::string_view kName = "table";
  static constexpr OpTraits kTraits = {
      .roles = {OperandRole::kData, OperandRole::kTable},
      .pattern = Pattern::kElementwise,
      .layout = Layout::kAny,
      .quant_rule = QuantRule::kOwnGrid,
  };
  using TableEntry = int8_t;

  Expression expression;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    return inputs[0];
  }

  Status Check() const {
    return Demand(expression.IsValid(),
                  "its expression is empty, or reads a term that is not yet computed");
  }

  static Status CheckTable(std::span<const int8_t> table, const AffineParams& output) {
    const auto [lowest, highest] = std::ranges::minmax(table);
    return Demand(lowest >= output.min && highest <= output.max,
                  "its table has a value that is too wide for its output");
  }

  std::optional<Expression> Formula(std::span<const Expression> x) const {
    return expression.Of(x[0]);
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_LOOKUP_TABLE_H_
