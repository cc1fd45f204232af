#include "models/importing/indexing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "models/importing/constant.h"
#include "models/importing/logic.h"
#include "models/importing/movement.h"
#include "models/importing/padding.h"
#include "models/importing/sizes.h"
#include "models/importing/symbol.h"

namespace tare::importing {
namespace {

// Broadcasting stretches an axis of size 1 to a size that is known only when the model runs.
Result<Tensor> Stretch(const SourceNode& node, const Tensor& x, int32_t axis, const Dim& size) {
  TARE_ASSIGN_OR_RETURN(const Tensor positions, EmitCount(node, size, x.rank() - 1 - axis));
  return EmitWhere(node, positions, x, x);
}

// For an axis whose size or count is named. Goes on with the others.
Result<Tensor> TileByExpanding(const SourceNode& node, const Tensor& x, Shape counts,
                               int32_t axis) {
  Shape wide(x.rank() + 1, 1);
  wide[axis] = std::exchange(counts[axis], 1);
  Shape shape = x.shape;
  shape[axis] = shape[axis] * wide[axis];
  const Symbol tiled = Symbol(node, x).Unsqueezed({axis}).Expanded(wide).Reshaped(shape);
  return tiled.Then([&](const Tensor& y) { return EmitTile(node, y, counts); }).result();
}

}  // namespace

Result<Tensor> EmitSliceAlong(const SourceNode& node, const Tensor& x, int32_t axis,
                              const SliceAxis& along) {
  std::vector<SliceAxis> axes(x.rank());
  axes[axis] = along;
  return EmitSlice(node, x, std::move(axes));
}

Result<Tensor> EmitTile(const SourceNode& node, const Tensor& x, const Shape& counts) {
  if (std::ssize(counts) != x.rank() ||
      std::ranges::any_of(counts, [](const Dim& count) { return count.factor() < 1; })) {
    return InvalidModel(fmt::format("{} are not positive counts for the axes of {}",
                                    ToString(counts), ToString(x.shape)));
  }
  Sizes repeats;
  Sizes added;
  bool wraps = false;
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    const Dim more = x.shape[axis] * (counts[axis] - 1);
    if (!more.is_static()) return TileByExpanding(node, x, counts, axis);
    repeats.push_back(counts[axis].factor());
    added.push_back(more.factor());
    wraps = wraps || (more != 0 && x.shape[axis] != 1);
  }
  if (!x.literal)
    return EmitPad(node, x, Sizes(x.rank()), added, 0, wraps ? PadMode::kWrap : PadMode::kEdge);
  // Each axis gets another before it, to broadcast along.
  Literal spread = {{}, x.literal->elements};
  Sizes wide;
  Shape shape;
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    spread.shape.insert(spread.shape.end(), {1, x.literal->shape[axis]});
    wide.insert(wide.end(), {repeats[axis], x.literal->shape[axis]});
    shape.push_back(x.shape[axis] * repeats[axis]);
  }
  TARE_ASSIGN_OR_RETURN(Literal tiled, Broadcast(spread, wide));
  return node.EmitReshape(Tensor::Of(std::move(tiled)), shape);
}

Result<Tensor> EmitExpand(const SourceNode& node, const Tensor& x, const Shape& shape) {
  if (const std::optional<Sizes> sizes = Evaluate(shape); sizes && x.literal) {
    TARE_ASSIGN_OR_RETURN(Literal expanded, Broadcast(*x.literal, *sizes));
    return Tensor::Of(std::move(expanded));
  }
  TARE_ASSIGN_OR_RETURN(const Shape joint, BroadcastShape(x.shape, shape));
  Shape widened = x.shape;
  widened.insert(widened.begin(), joint.size() - widened.size(), 1);
  Sizes repeats;
  for (size_t axis = 0; axis < joint.size(); ++axis) {
    repeats.push_back(widened[axis] == 1 && joint[axis].is_static() ? joint[axis].factor() : 1);
  }
  TARE_ASSIGN_OR_RETURN(Tensor y, node.EmitReshape(x, widened));
  TARE_ASSIGN_OR_RETURN(y, EmitTile(node, y, ToShape(repeats)));
  for (int32_t axis = 0; axis < y.rank(); ++axis) {
    if (y.shape[axis] != 1 || joint[axis] == 1) continue;
    TARE_ASSIGN_OR_RETURN(y, Stretch(node, y, axis, joint[axis]));
  }
  return y;
}

SliceAxis MakeSliceAxis(int64_t start, int64_t end, int64_t step) {
  const auto limited = [](int64_t number) {
    return static_cast<int32_t>(std::clamp<int64_t>(number, INT32_MIN, INT32_MAX));
  };
  return {limited(start), limited(end), limited(step)};
}

Result<Tensor> EmitSlice(const SourceNode& node, const Tensor& x, std::vector<SliceAxis> axes) {
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = x.shape[axis].is_static() ? x.shape[axis].factor() : INT32_MAX;
    if (size == 0 || (axes[axis].step > 0 && axes[axis].Count(size) == size)) axes[axis] = {};
  }
  if (std::ranges::count(axes, SliceAxis{}) == x.rank()) return x;
  if (!x.literal) {
    Shape shape;
    Sizes factors;
    for (int32_t axis = 0; axis < x.rank(); ++axis) {
      const bool is_whole = axes[axis] == SliceAxis{};
      shape.push_back(is_whole ? x.shape[axis] : SlicedSize(x.shape[axis], axes[axis]));
      factors.push_back(shape.back().factor());
    }
    if (!IsEmpty(shape)) return node.Emit(Slice{std::move(axes)}, {x});
    // It is only joined to another part: in a loop's first step, or by a rotary embedding that
    // leaves none of a head unturned.
    TARE_ASSIGN_OR_RETURN(Tensor empty,
                          EmitCast(node, Tensor::Of({factors, std::vector<float>()}), x.type));
    empty.shape = shape;
    return empty;
  }
  Literal y = *x.literal;
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    const SliceAxis& along = axes[axis];
    if (along == SliceAxis{}) continue;
    Sizes indices(along.Count(y.shape[axis]));
    for (int64_t i = 0; i < std::ssize(indices); ++i)
      indices[i] = along.First(y.shape[axis]) + (i * along.step);
    TARE_ASSIGN_OR_RETURN(y, Take(y, axis, indices, {std::ssize(indices)}));
  }
  return Tensor::Of(std::move(y));
}

Result<Tensor> EmitSplit(const SourceNode& node, const Tensor& x, int64_t stated_axis,
                         Sizes lengths) {
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, x.rank()));
  if (!x.shape[axis].is_static()) return node.NeedsSizes("splitting", {x.shape[axis]});
  const int64_t size = x.shape[axis].factor();
  if (lengths.empty()) {
    lengths.assign(node.output_count - 1, (size - 1) / node.output_count + 1);
    lengths.push_back(-1);
  }
  const Status misfit =
      InvalidModel(fmt::format("{} are not the lengths of {} parts of an axis of size {}", lengths,
                               node.output_count, size));
  if (std::ssize(lengths) != node.output_count || std::ranges::max(lengths) > size) return misfit;
  const auto sum = [&](int64_t count) {
    return std::accumulate(lengths.begin(), lengths.begin() + count, int64_t{0});
  };
  if (std::ranges::min(lengths) == -1)
    *std::ranges::find(lengths, -1) += size - sum(node.output_count);
  if (std::ranges::min(lengths) < 0 || sum(node.output_count) != size) return misfit;
  return EmitSliceAlong(node, x, axis,
                        MakeSliceAxis(sum(node.output_index), sum(node.output_index + 1)));
}

}  // namespace tare::importing
