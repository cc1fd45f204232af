#ifndef TARE_SDK_OPS_CAST_H_
#define TARE_SDK_OPS_CAST_H_

#include <optional>
#include <span>
#include <string_view>
#include <tuple>

#include "sdk/arith/element_type.h"
#include "sdk/ops/expression.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// To another element type. sdk/arith/integer.h says how numbers that do not fit are converted.
struct Cast {
  static constexpr std::string_view kName = "cast";
  static constexpr OpTraits kTraits = {
      .takes = DataTypes::kAny,
      .gives = OutputType::kStated,
      .pattern = Pattern::kElementwise,
      .layout = Layout::kAny,
      .computes = false,
  };

  ElementType to = ElementType::kFloat32;

  static auto Fields(auto& /*op*/) { return std::tie(); }
  void SetOutput(const auto& /*shape*/, ElementType type) { to = type; }

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    return inputs[0];
  }

  std::optional<Expression> Formula(std::span<const Expression> x) const {
    return to == ElementType::kBool ? IsZero(IsZero(x[0])) : x[0];
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_CAST_H_
