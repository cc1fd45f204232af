#include "models/importing/constant.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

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

Result<Tensor> EmitCast(const SourceNode& node, NumberKind kind) {
  const Tensor& x = node.input(0);
  const bool to_integers = kind == NumberKind::kInt32 || kind == NumberKind::kInt64;
  if ((x.holds_positions || x.type != SourceType::kFloat32) &&
      (to_integers || kind == NumberKind::kFloat)) {
    Tensor y = x;
    y.type = kind == NumberKind::kInt32 ? SourceType::kInt32 : SourceType::kInt64;
    if (!to_integers) y.type = SourceType::kFloat32;
    return y;
  }
  if (kind == NumberKind::kOther || (kind != NumberKind::kFloat && !x.literal)) {
    return Unsupported(fmt::format(
        "it casts '{}' to another type than float32; export the model in float32", x.name));
  }
  if (!x.literal || x.literal->floats() != nullptr) {
    if (kind == NumberKind::kFloat) return x;
    return CastFloats(*x.literal, kind);
  }
  if (to_integers) return x;
  TARE_ASSIGN_OR_RETURN(Sizes ints, node.Ints(0));
  if (kind == NumberKind::kFloat) {
    return Tensor::Of({x.literal->shape, std::vector<float>(ints.begin(), ints.end())});
  }
  for (int64_t& number : ints) number = static_cast<int64_t>(number != 0);
  return Tensor::Of({x.literal->shape, ToShape(ints)});
}

}  // namespace tare::importing
