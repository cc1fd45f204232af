#ifndef TARE_SDK_OPS_COMPARE_H_
#define TARE_SDK_OPS_COMPARE_H_

#include <optional>
#include <span>
#include <string_view>

#include "sdk/arith/function.h"
#include "sdk/ops/expression.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Compares two tensors of one type.
struct Compare {
  static constexpr std::string_view kName = "compare";
  static constexpr OpTraits kTraits = {
      .roles = kTwoInputs,
      .takes = DataTypes::kAny,
      .gives = OutputType::kBool,
      .pattern = Pattern::kElementwise,
      .layout = Layout::kAny,
  };

  Function function = Function::kEqual;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    return BroadcastShape(inputs[0], inputs[1]);
  }

  Status Check() const { return Demand(IsComparison(function), "its function is no comparison"); }
  std::optional<Expression> Formula(std::span<const Expression> x) const {
    return Apply(function, x[0], x[1]);
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_COMPARE_H_
