#ifndef TARE_SDK_OPS_INTEGER_ARITHMETIC_H_
#define TARE_SDK_OPS_INTEGER_ARITHMETIC_H_

#include <optional>
#include <span>
#include <string_view>

#include "sdk/arith/integer.h"
#include "sdk/ops/expression.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// A function of two tensors of one integer type, as sdk/arith/integer.h defines it.
struct IntegerArithmetic {
  static constexpr std::string_view kName = "integer_arithmetic";
  static constexpr OpTraits kTraits = {
      .roles = kTwoInputs,
      .takes = DataTypes::kIntegers,
      .pattern = Pattern::kElementwise,
      .layout = Layout::kAny,
  };

  IntegerFunction function = IntegerFunction::kAdd;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    return BroadcastShape(inputs[0], inputs[1]);
  }

  // Of booleans, these are "and" and "or".
  std::optional<Expression> Formula(std::span<const Expression> x) const {
    if (function == IntegerFunction::kMin) return Apply(Function::kMin, x[0], x[1]);
    if (function == IntegerFunction::kMax) return Apply(Function::kMax, x[0], x[1]);
    return std::nullopt;
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_INTEGER_ARITHMETIC_H_
