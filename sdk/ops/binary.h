#ifndef TARE_SDK_OPS_BINARY_H_
#define TARE_SDK_OPS_BINARY_H_

#include <optional>
#include <span>
#include <string_view>
#include <tuple>

#include "sdk/arith/affine.h"
#include "sdk/arith/function.h"
#include "sdk/ops/expression.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// A function of two real tensors, broadcast as in NumPy. Either may be a constant.
struct Binary {
  Bounds bounds;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    return BroadcastShape(inputs[0], inputs[1]);
  }

 protected:
  static constexpr OpTraits TraitsWith(ScaleRule scale_rule,
                                       QuantRule quant_rule = QuantRule::kOwnGrid) {
    return {.roles = kTwoInputs,
            .pattern = Pattern::kElementwise,
            .layout = Layout::kAny,
            .quant_rule = quant_rule,
            .scale_rule = scale_rule};
  }
};

struct Add : Binary {
  static constexpr std::string_view kName = "add";
  static constexpr OpTraits kTraits = TraitsWith(ScaleRule::kSum);

  std::optional<Expression> Formula(std::span<const Expression> x) const { return x[0] + x[1]; }
};

struct Subtract : Binary {
  static constexpr std::string_view kName = "subtract";
  static constexpr OpTraits kTraits = TraitsWith(ScaleRule::kSum);

  std::optional<Expression> Formula(std::span<const Expression> x) const { return x[0] - x[1]; }
};

struct Multiply : Binary {
  static constexpr std::string_view kName = "multiply";
  static constexpr OpTraits kTraits = TraitsWith(ScaleRule::kProduct);

  std::optional<Expression> Formula(std::span<const Expression> x) const { return x[0] * x[1]; }
};

struct Minimum : Binary {
  static constexpr std::string_view kName = "minimum";
  static constexpr OpTraits kTraits = TraitsWith(ScaleRule::kLimit);

  std::optional<Expression> Formula(std::span<const Expression> x) const {
    return Apply(Function::kMin, x[0], x[1]);
  }
};

struct Maximum : Binary {
  static constexpr std::string_view kName = "maximum";
  static constexpr OpTraits kTraits = TraitsWith(ScaleRule::kLimit);

  std::optional<Expression> Formula(std::span<const Expression> x) const {
    return Apply(Function::kMax, x[0], x[1]);
  }
};

// The first input, times the second where the first is negative.
struct PRelu : Binary {
  static constexpr std::string_view kName = "prelu";
  static constexpr OpTraits kTraits = TraitsWith(ScaleRule::kAny);

  std::optional<Expression> Formula(std::span<const Expression> x) const {
    return Apply(Function::kMax, x[0], 0.0f) + (x[1] * Apply(Function::kMin, x[0], 0.0f));
  }
};

// A function of two numbers that has no quantized form, such as a quotient or a power.
struct Pairwise : Binary {
  static constexpr std::string_view kName = "pairwise";
  static constexpr OpTraits kTraits = TraitsWith(ScaleRule::kAny, QuantRule::kFloat);

  Function function = Function::kDivide;

  static auto Fields(auto& op) { return std::tie(op.bounds, op.function); }

  Status Check() const {
    return Demand(OperandCount(function) == 2, "its function does not take two operands");
  }
  std::optional<Expression> Formula(std::span<const Expression> x) const {
    return Apply(function, x[0], x[1]);
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_BINARY_H_
