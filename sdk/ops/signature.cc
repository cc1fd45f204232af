#include "sdk/ops/signature.h"

#include <algorithm>
#include <optional>

#include "sdk/ops/misfit.h"

namespace tare {

Status CheckInputCount(const OpTraits& traits, size_t count, size_t extra) {
  if (traits.is_variadic) return Demand(count > 0, "it has no input");
  const size_t most =
      traits.roles.size() - std::ranges::count(traits.roles, OperandRole::kAbsent) + extra;
  const size_t least = traits.Has(OperandRole::kTable) ? most - 1 : most;
  if (count == least || count == most) return {};
  return Misfit({"it has ", count, " inputs, but takes ", least});
}

Result<ElementType> InferType(const OpTraits& traits, std::span<const ElementType> inputs,
                              ElementType stated) {
  using enum ElementType;
  std::optional<ElementType> found;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ElementType type = inputs[i];
    const OperandRole role = traits.RoleOf(i);
    if (role == OperandRole::kIndices) {
      if (type == kFloat32) return Misfit({"its indices cannot be ", NameOf(type)});
    } else if (role == OperandRole::kCondition) {
      if (type != kBool) return Misfit({"its condition cannot be ", NameOf(type)});
    } else if (found.value_or(type) != type) {
      return Misfit({"it mixes ", NameOf(*found), " and ", NameOf(type)});
    } else {
      found = type;
    }
  }
  const ElementType data = found.value_or(kFloat32);
  if (traits.takes == (data == kFloat32 ? DataTypes::kIntegers : DataTypes::kReals)) {
    return Misfit({"it is not supported on ", NameOf(data), "; cast its inputs first"},
                  StatusCode::kUnsupported);
  }
  if (traits.gives == OutputType::kLikeData) return data;
  if (traits.gives == OutputType::kStated) return stated;
  return traits.gives == OutputType::kBool ? kBool : kInt64;
}

}  // namespace tare
