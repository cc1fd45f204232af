#include "models/importing/indexing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "models/importing/movement.h"
#include "models/passes/permutation.h"

namespace tare::importing {
namespace {

// The entries `indices` of one axis, which `index_shape` replaces.
Result<Literal> Take(const Literal& x, int32_t axis, const Sizes& indices,
                     const Sizes& index_shape) {
  Sizes shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), index_shape.begin(), index_shape.end());
  TARE_ASSIGN_OR_RETURN(const int64_t count, CheckedCount(shape, x.floats() != nullptr));
  const int64_t inner = RowMajorStrides(x.shape)[axis];
  Sizes positions(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t outer = i / inner / std::ssize(indices);
    const int64_t index = indices[i / inner % std::ssize(indices)];
    positions[i] = (((outer * x.shape[axis]) + index) * inner) + (i % inner);
  }
  return Pick(x, std::move(shape), positions);
}

Result<Tensor> SliceAlong(const SourceNode& node, const Tensor& x, int32_t axis,
                          const SliceAxis& along) {
  std::vector<SliceAxis> axes(x.rank());
  axes[axis] = along;
  return EmitSlice(node, x, std::move(axes));
}

// Joins a slice for each run of evenly spaced indices.
Result<Tensor> GatherBySlices(const SourceNode& node, int32_t axis, const Sizes& indices) {
  constexpr size_t kMostRuns = 64;
  const Tensor& x = node.input(0);
  std::vector<Tensor> runs;
  for (size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    const bool is_pair = first + 1 < indices.size() && indices[first + 1] != indices[first];
    const int64_t step = is_pair ? indices[first + 1] - indices[first] : 1;
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + step) ++last;
    int64_t end = indices[last] + (step > 0 ? 1 : -1);
    // These would count from the other end.
    if ((end < 0) != (indices[last] < 0)) end = step > 0 ? INT32_MAX : INT32_MIN;
    TARE_ASSIGN_OR_RETURN(runs.emplace_back(),
                          SliceAlong(node, x, axis, MakeSliceAxis(indices[first], end, step)));
    if (runs.size() > kMostRuns) {
      return Unsupported(
          fmt::format("its indices make more than {} evenly spaced runs", kMostRuns));
    }
  }
  if (runs.empty()) return Unsupported("it has no index");
  TARE_ASSIGN_OR_RETURN(const Tensor joined, EmitConcat(node, runs, axis));
  Shape shape = x.shape;
  const Shape& index_shape = node.input(1).shape;
  shape.insert(shape.erase(shape.begin() + axis), index_shape.begin(), index_shape.end());
  return node.EmitReshape(joined, shape);
}

}  // namespace

Result<Tensor> EmitGather(const SourceNode& node, int64_t stated_axis) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, x.rank()));
  TARE_ASSIGN_OR_RETURN(Sizes indices, node.Ints(1));
  if (!x.shape[axis].is_static()) {
    if (indices.size() == 1 && std::in_range<int32_t>(indices[0]))
      return GatherBySlices(node, axis, indices);
    return node.NeedsSizes("taking several entries", {x.shape[axis]});
  }
  const int64_t size = x.shape[axis].factor();
  for (int64_t& index : indices) {
    if (index < -size || index >= size) {
      return InvalidModel(fmt::format("its index {} is outside an axis of size {}", index, size));
    }
    if (index < 0) index += size;
  }
  if (!x.literal) return GatherBySlices(node, axis, indices);
  TARE_ASSIGN_OR_RETURN(Literal taken,
                        Take(*x.literal, axis, indices, node.input(1).literal->shape));
  return Tensor::Of(std::move(taken));
}

Result<Tensor> EmitTile(const SourceNode& node, const Tensor& x, const Sizes& repeats) {
  if (std::ssize(repeats) != x.rank() ||
      std::ranges::any_of(repeats, [](int64_t count) { return count < 1; })) {
    return InvalidModel(
        fmt::format("{} are not positive counts for the axes of {}", repeats, ToString(x.shape)));
  }
  Sizes added;
  bool wraps = false;
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    const Dim more = x.shape[axis] * (repeats[axis] - 1);
    if (!more.is_static()) return node.NeedsSizes("repeating an axis", {x.shape[axis]});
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
  if (x.literal) {
    const std::optional<Sizes> sizes = Evaluate(shape);
    if (!sizes) return node.NeedsSizes("expanding a constant", shape);
    TARE_ASSIGN_OR_RETURN(Literal expanded, Broadcast(*x.literal, *sizes));
    return Tensor::Of(std::move(expanded));
  }
  TARE_ASSIGN_OR_RETURN(const Shape joint, InferShape(Add{}, {{x.shape, shape}}));
  Shape widened = x.shape;
  widened.insert(widened.begin(), joint.size() - widened.size(), 1);
  Sizes repeats;
  for (size_t axis = 0; axis < joint.size(); ++axis) {
    const Dim count = widened[axis] == 1 ? joint[axis] : 1;
    if (!count.is_static()) return node.NeedsSizes("its new shape", {count});
    repeats.push_back(count.factor());
  }
  TARE_ASSIGN_OR_RETURN(const Tensor y, node.EmitReshape(x, widened));
  return EmitTile(node, y, repeats);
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
  if (!x.literal) return node.Emit(Slice{std::move(axes)}, {x});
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
  return SliceAlong(node, x, axis,
                    MakeSliceAxis(sum(node.output_index), sum(node.output_index + 1)));
}

}  // namespace tare::importing
