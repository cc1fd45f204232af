#include "models/importing/constant.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "models/importing/activation.h"
#include "models/importing/elementwise.h"
#include "models/importing/sizes.h"
#include "models/quant/parts.h"

namespace tare::importing {
namespace {

Result<Tensor> CastFloats(const Literal& x, NumberKind kind) {
  std::vector<Dim> dims;
  for (const float number : *x.floats()) {
    const float whole =
        kind == NumberKind::kBool ? static_cast<float>(number != 0) : std::trunc(number);
    if (!(std::abs(whole) < 0x1p63f)) {
      return InvalidModel(fmt::format("it casts {} to an integer", number));
    }
    dims.emplace_back(static_cast<int64_t>(whole));
  }
  return Tensor::Of({x.shape, std::move(dims)});
}

}  // namespace

Tensor ListOf(std::vector<Dim> dims) {
  Sizes shape = {std::ssize(dims)};
  return Tensor::Of({std::move(shape), std::move(dims)});
}

Result<Tensor> FoldProduct(const SourceNode& node, const Sizes& axes, bool keep_dims) {
  if (node.input(0).rank() != 1 || node.input(0).literal->dims() == nullptr) {
    return Unsupported("it is supported only on a shape");
  }
  TARE_RETURN_IF_ERROR(ResolveAxes(axes, 1).status());
  return Tensor::Of({keep_dims ? Sizes{1} : Sizes{},
                     std::vector<Dim>{ElementCount(*node.input(0).literal->dims())}});
}

Tensor ScalarOf(const Dim& integer) { return Tensor::Of({{}, std::vector{integer}}); }

Result<Tensor> EmitCast(const SourceNode& node, const Tensor& x, NumberKind kind) {
  const bool to_integers = kind == NumberKind::kInt32 || kind == NumberKind::kInt64;
  const bool truncates = to_integers && !x.holds_integers();
  if (kind == NumberKind::kOther || (truncates && !x.literal && !x.is_index)) {
    return Unsupported(fmt::format(
        "it casts '{}' to another type than float32; export the model in float32", x.name));
  }
  if (x.literal && to_integers && !truncates) return x;
  if (x.is_fixed()) {
    if (kind == NumberKind::kFloat) return AsFloats(x);
    return CastFloats(*AsFloats(x).literal, kind);
  }
  TARE_ASSIGN_OR_RETURN(const Tensor y, EmitNamedSizes(node, x));
  if (kind == NumberKind::kFloat) return Typed(y, SourceType::kFloat32);
  if (kind == NumberKind::kBool) {
    const Expression is_zero = Apply(Function::kEqual, Expression(), 0.0f);
    return EmitTable(node, Apply(Function::kEqual, is_zero, 0.0f), y);
  }
  const bool has_fractions = truncates && ArgMaxBehind(node.target->graph, y.value) == nullptr;
  return Typed(EmitTable(node, has_fractions ? formulas::Truncate() : Expression(), y),
               kind == NumberKind::kInt32 ? SourceType::kInt32 : SourceType::kInt64);
}

}  // namespace tare::importing
