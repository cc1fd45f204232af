#ifndef TARE_SDK_OPS_SELECT_H_
#define TARE_SDK_OPS_SELECT_H_

#include <optional>
#include <span>
#include <string_view>

#include "sdk/ops/expression.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// The second input where the first is true, and elsewhere the third.
struct Select {
  static constexpr std::string_view kName = "select";
  static constexpr OpTraits kTraits = {
      .roles = {OperandRole::kCondition, OperandRole::kData, OperandRole::kData},
      .takes = DataTypes::kAny,
      .pattern = Pattern::kElementwise,
      .layout = Layout::kAny,
      .computes = false,
  };

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_ASSIGN_OR_RETURN(const BasicShape<Size> choices, BroadcastShape(inputs[1], inputs[2]));
    return BroadcastShape(inputs[0], choices);
  }

  std::optional<Expression> Formula(std::span<const Expression> x) const {
    return Apply(Function::kKeep, x[0], x[1]) + Apply(Function::kKeep, IsZero(x[0]), x[2]);
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_SELECT_H_
