#include "models/importing/literal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <type_traits>
#include <utility>

#include "models/importing/limits.h"
#include "models/passes/permutation.h"
#include "sdk/ops/shape_rules.h"

namespace tare::importing {

namespace {

Result<int64_t> CountWithin(std::span<const int64_t> shape, int64_t limit) {
  int64_t nonzero = 1;
  for (const int64_t size : shape) {
    if (size < 0) return InvalidModel(fmt::format("the shape {} has a negative size", shape));
    if (size > limit / nonzero) {
      return Unsupported(
          fmt::format("a constant of shape {} exceeds the limit of {} elements", shape, limit));
    }
    nonzero *= std::max<int64_t>(size, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : nonzero;
}

}  // namespace

int64_t Literal::size() const {
  return std::visit([](const auto& held) { return std::ssize(held); }, elements);
}

Result<int64_t> CheckedCount(std::span<const int64_t> shape, bool is_float) {
  return CountWithin(shape, is_float ? kMaxStoredFloats : kMaxIntegers);
}

Result<int64_t> CheckedCount(std::span<const int64_t> shape, const Literal& source) {
  return CountWithin(shape, source.floats() != nullptr
                                ? std::max(source.size(), kMaxGeneratedFloats)
                                : kMaxIntegers);
}

Literal Pick(const Literal& from, Sizes shape, std::span<const int64_t> positions) {
  return std::visit(
      [&](const auto& elements) {
        std::decay_t<decltype(elements)> picked;
        picked.reserve(positions.size());
        for (const int64_t position : positions) picked.push_back(elements[position]);
        return Literal{std::move(shape), std::move(picked)};
      },
      from.elements);
}

Result<Literal> Take(const Literal& x, int32_t axis, const Sizes& indices,
                     const Sizes& index_shape) {
  Sizes shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), index_shape.begin(), index_shape.end());
  TARE_ASSIGN_OR_RETURN(const int64_t count, CheckedCount(shape, x));
  const int64_t inner = RowMajorStrides(x.shape)[axis];
  Sizes positions(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t outer = i / inner / std::ssize(indices);
    const int64_t index = indices[i / inner % std::ssize(indices)];
    positions[i] = (((outer * x.shape[axis]) + index) * inner) + (i % inner);
  }
  return Pick(x, std::move(shape), positions);
}

Literal Transposed(const Literal& literal, std::span<const int32_t> permutation) {
  return Pick(literal, Permuted(literal.shape, permutation),
              TransposedPositions(literal.shape, permutation));
}

Result<Sizes> JointShape(const Sizes& a, const Sizes& b) {
  TARE_ASSIGN_OR_RETURN(const Shape joint, BroadcastShape(ToShape(a), ToShape(b)));
  return Evaluate(joint).value_or(Sizes{});
}

Result<Literal> Broadcast(const Literal& literal, const Sizes& shape) {
  TARE_ASSIGN_OR_RETURN(Sizes joint, JointShape(literal.shape, shape));
  TARE_RETURN_IF_ERROR(CheckedCount(joint, literal).status());
  Sizes strides = RowMajorStrides(literal.shape);
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (literal.shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), joint.size() - strides.size(), 0);
  return Pick(literal, joint, StridedPositions(joint, strides));
}

}  // namespace tare::importing
