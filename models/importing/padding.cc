#include "models/importing/padding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "models/importing/indexing.h"
#include "models/importing/symbol.h"

namespace tare::importing {
namespace {

// Gathers each entry from where the mode says.
Symbol PadAlong(const Symbol& x, int32_t axis, const Dim& before, const Dim& after, float value,
                PadMode mode) {
  const Dim size = x.node().target->FormulaOf(x.size(axis));
  const Symbol places = Symbol::Count(x.node(), size + before + after) - before;
  const auto take = [&](const Symbol& from) {
    return Layer(Gather{}, {from, x.Moved(axis, 0)}).Moved(0, axis);
  };
  if (mode == PadMode::kWrap) return take(Modulo(places, size));
  if (mode == PadMode::kReflect || mode == PadMode::kSymmetric)
    return take(Mirrored(places, size, mode));
  const Symbol nearest = Min(Max(places, 0), size - 1);
  if (mode == PadMode::kEdge) return take(nearest);
  Shape column(x.rank() - axis, 1);
  column[0] = places.size(0);
  return Where(Equal(places, nearest).Reshaped(column), take(nearest), value);
}

}  // namespace

Result<Tensor> EmitPad(const SourceNode& node, const Tensor& x, const Sizes& before,
                       const Sizes& after, float value, PadMode mode) {
  const auto all_within = [&](int64_t limit) {
    const auto fits = [&](int64_t amount) { return amount >= -limit && amount <= limit; };
    return std::ranges::all_of(before, fits) && std::ranges::all_of(after, fits);
  };
  if (!all_within(1 << 24)) {
    return InvalidModel(fmt::format("its padding, {} and {}, is too large", before, after));
  }
  Pad pad{.value = mode == PadMode::kConstant ? value : 0, .mode = mode};
  std::vector<SliceAxis> kept;
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    pad.before.push_back(static_cast<int32_t>(std::max<int64_t>(before[axis], 0)));
    pad.after.push_back(static_cast<int32_t>(std::max<int64_t>(after[axis], 0)));
    kept.push_back(
        MakeSliceAxis(pad.before[axis] - before[axis], after[axis] < 0 ? after[axis] : INT32_MAX));
  }
  TARE_ASSIGN_OR_RETURN(Tensor cropped, EmitSlice(node, x, kept));
  const auto is_none = [&](const auto& amounts) {
    return std::ranges::count(amounts, 0) == x.rank();
  };
  if (is_none(pad.before) && is_none(pad.after)) return cropped;
  return node.Emit(pad, {cropped});
}

Result<Tensor> EmitPadBy(const SourceNode& node, const Tensor& x, Shape before, Shape after,
                         float value, PadMode mode) {
  Symbol y(node, x);
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    if (before[axis].is_static() && after[axis].is_static()) continue;
    y = PadAlong(y, axis, before[axis], after[axis], value, mode);
    before[axis] = after[axis] = 0;
  }
  return y
      .Then([&](const Tensor& rest) {
        return EmitPad(node, rest, Evaluate(before).value(), Evaluate(after).value(), value, mode);
      })
      .result();
}

Symbol Mirrored(const Symbol& places, const Dim& size, PadMode mode) {
  const Dim last = mode == PadMode::kReflect ? size + size - 2 : size + size - 1;
  const Symbol turned = Modulo(places, mode == PadMode::kReflect ? last : last + 1);
  return Min(turned, last - turned);
}

}  // namespace tare::importing
