#include "models/importing/constant.h"

#include <fmt/format.h>

#include <optional>
#include <utility>

namespace tare::importing {
namespace {

// Empty if the result depends on named sizes. Those fit int32.
std::optional<Tensor> FoldCast(const Tensor& x, ElementType type) {
  if (type == ElementType::kFloat32)
    return x.is_fixed() ? std::optional(AsFloats(x)) : std::nullopt;
  std::vector<Dim> integers;
  if (!x.holds_integers()) {
    for (const float number : *x.literal->floats()) integers.emplace_back(Truncate(number, type));
  } else {
    for (const Dim& dim : *x.literal->dims()) {
      if (!dim.is_static() && HighestOf(type) < INT32_MAX) return std::nullopt;
      integers.push_back(dim.is_static() ? Wrap(dim.factor(), type) : dim);
    }
  }
  const bool is_same = x.holds_integers() && integers == *x.literal->dims();
  Tensor y = is_same ? x : Tensor::Of({x.literal->shape, std::move(integers)}, x.name);
  y.type = type;
  return y;
}

}  // namespace

Tensor ListOf(std::vector<Dim> dims) {
  Sizes shape = {std::ssize(dims)};
  return Tensor::Of({std::move(shape), std::move(dims)});
}

Tensor ScalarOf(const Dim& integer) { return Tensor::Of({{}, std::vector{integer}}); }

Result<Tensor> EmitCast(const SourceNode& node, const Tensor& x, ElementType type) {
  if (x.type == type) return x;
  if (std::optional<Tensor> folded = x.literal ? FoldCast(x, type) : std::nullopt)
    return *std::move(folded);
  if (x.as_integers && HighestOf(type) >= INT32_MAX)
    return EmitCast(node, Tensor::Of(*x.as_integers, x.name), type);
  TARE_ASSIGN_OR_RETURN(Tensor y, node.Emit(Cast{type}, {x}));
  if (type == ElementType::kFloat32) y.as_integers = x.literal;
  y.unsure_axes = x.unsure_axes;
  return y;
}

Status UnsupportedCast(const Tensor& x) {
  return Unsupported(
      fmt::format("it casts '{}' to a type that is none of float32, int64, int32, int16, int8, "
                  "uint8 and bool; export the model in float32",
                  x.name));
}

}  // namespace tare::importing
