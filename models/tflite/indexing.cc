// The operators that select among elements.
#include "models/importing/indexing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "models/importing/gather.h"
#include "models/importing/movement.h"
#include "models/tflite/operators.h"

namespace tare::importing::from_tflite {
namespace {

Result<Tensor> ImportGather(const TfliteNode& node) {
  const auto options = node.Options<tflite::GatherOptions>();
  if (options.batch_dims != 0) return Unsupported("its batch_dims must be 0");
  return EmitGather(node, node.input(0), node.input(1), options.axis);
}

Result<Tensor> ImportSlice(const TfliteNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const Sizes begins, node.Ints(1));
  TARE_ASSIGN_OR_RETURN(const Shape lengths, node.Dims(2));
  std::vector<SliceAxis> axes;
  for (size_t i = 0; i < std::min({begins.size(), lengths.size(), x.shape.size()}); ++i) {
    const bool to_end = lengths[i] == -1 || lengths[i] == x.shape[i];
    if (!to_end && !lengths[i].is_static()) return node.NeedsSizes("its size", {lengths[i]});
    if (begins[i] < 0 || begins[i] > INT32_MAX || lengths[i].factor() < -1) break;
    axes.push_back(
        MakeSliceAxis(begins[i], to_end ? INT32_MAX : (lengths[i] + begins[i]).factor()));
  }
  if (axes.size() != x.shape.size()) {
    return InvalidModel(fmt::format("its begins {} and sizes {} make no slice of {}", begins,
                                    ToString(lengths), ToString(x.shape)));
  }
  return EmitSlice(node, x, axes);
}

// A backward slice that starts before its axis is empty, where ONNX and Tare start at the first
// entry. A forward slice of the reversed axis has no such difference.
Result<Tensor> EmitSliceAsInPython(const SourceNode& node, const Tensor& x,
                                   std::vector<SliceAxis> axes) {
  std::vector<SliceAxis> reversed(axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto [start, end, step] = axes[i];
    const int64_t least_size = x.shape[i].is_static() ? x.shape[i].factor() : 1;
    if (step > 0 || start >= -least_size) continue;
    reversed[i] = {-1, INT32_MIN, -1};
    axes[i] = MakeSliceAxis(~start, ~end, -int64_t{step});
  }
  TARE_ASSIGN_OR_RETURN(const Tensor y, EmitSlice(node, x, reversed));
  return EmitSlice(node, y, axes);
}

Result<Tensor> ImportStridedSlice(const TfliteNode& node) {
  const auto options = node.Options<tflite::StridedSliceOptions>();
  if (options.offset) return Unsupported("it is supported without offsets");
  TARE_ASSIGN_OR_RETURN(const Sizes begins, node.Ints(1));
  TARE_ASSIGN_OR_RETURN(const Sizes ends, node.Ints(2));
  TARE_ASSIGN_OR_RETURN(const Sizes strides, node.Ints(3));
  const Tensor& x = node.input(0);
  const Status misfit =
      InvalidModel(fmt::format("its begins {}, ends {} and strides {} make no slice of {}", begins,
                               ends, strides, ToString(x.shape)));
  constexpr size_t kMaskBits = 31;
  if (begins.size() > kMaskBits || ends.size() != begins.size() ||
      strides.size() != begins.size() || std::ranges::count(strides, 0) > 0) {
    return misfit;
  }
  const auto count = static_cast<int32_t>(begins.size());
  const auto inserted = static_cast<uint32_t>(options.new_axis_mask) & ((1U << count) - 1);
  std::vector<SliceAxis> axes;
  Sizes dropped;
  Sizes added;
  for (int32_t i = 0; i < count; ++i) {
    const auto in = [&](int32_t mask) { return (mask >> i & 1) != 0; };
    const int64_t last = strides[i] > 0 ? INT32_MAX : INT32_MIN;
    const int64_t first = strides[i] > 0 ? 0 : -1;
    const int64_t begin = in(options.begin_mask) ? first : begins[i];
    if (in(options.ellipsis_mask)) {
      const int32_t later = count - 1 - i - std::popcount(inserted >> i >> 1);
      while (std::ssize(axes) + later < x.rank()) axes.emplace_back();
    } else if (in(options.new_axis_mask)) {
      added.push_back(std::ssize(axes) - std::ssize(dropped) + std::ssize(added));
    } else if (in(options.shrink_axis_mask)) {
      dropped.push_back(std::ssize(axes));
      // A stride this long takes the first entry alone.
      axes.push_back(MakeSliceAxis(begin, INT32_MAX, INT32_MAX));
    } else {
      axes.push_back(MakeSliceAxis(begin, in(options.end_mask) ? last : ends[i], strides[i]));
    }
  }
  if (axes.size() > x.shape.size()) return misfit;
  axes.resize(x.rank());
  TARE_ASSIGN_OR_RETURN(Tensor y, EmitSliceAsInPython(node, x, axes));
  if (!dropped.empty()) {
    TARE_ASSIGN_OR_RETURN(y, EmitSqueeze(node, y, dropped));
  }
  return EmitUnsqueeze(node, y, added);
}

Result<Tensor> ImportSplit(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const int64_t axis, node.Int(0));
  return EmitSplit(node, node.input(1), axis);
}

Result<Tensor> ImportSplitV(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes lengths, node.Ints(1));
  TARE_ASSIGN_OR_RETURN(const int64_t axis, node.Int(2));
  return EmitSplit(node, node.input(0), axis, lengths);
}

Result<Tensor> ImportUnpack(const TfliteNode& node) {
  const int64_t axis = node.Options<tflite::UnpackOptions>().axis;
  TARE_ASSIGN_OR_RETURN(const Tensor part, EmitSplit(node, node.input(0), axis));
  return EmitSqueeze(node, part, {axis});
}

Result<Tensor> ImportTile(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Shape repeats, node.Dims(1));
  return EmitTile(node, node.input(0), repeats);
}

Result<Tensor> ImportBroadcastTo(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Shape shape, node.Dims(1));
  return EmitExpand(node, node.input(0), shape);
}

Result<Tensor> ImportEmbeddingLookup(const TfliteNode& node) {
  return EmitGather(node, node.input(1), node.input(0), 0);
}

Result<Tensor> ImportGatherNd(const TfliteNode& node) {
  return EmitGatherNd(node, node.input(0), node.input(1), 0);
}

Result<Tensor> ImportScatterNd(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Shape shape, node.Dims(2));
  TARE_ASSIGN_OR_RETURN(
      const Tensor zeros,
      Symbol::Operand(0).Like(node.In(1)).Expanded(shape).To(node.input(1).type).result());
  return EmitScatter(node, ScatterFunction::kAdd, shape, FindSlices(node, zeros, node.input(0), 0),
                     node.input(1));
}

Result<Tensor> ImportReverse(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes stated, node.Ints(1));
  TARE_ASSIGN_OR_RETURN(const std::vector<int32_t> axes, ResolveAxes(stated, node.input(0).rank()));
  Symbol y = node.In(0);
  for (const int32_t axis : axes) y = y.Reversed(axis);
  return y.result();
}

Result<Tensor> ImportTopK(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const int64_t count, node.Int(1));
  if (count < 1 || count > INT32_MAX)
    return Unsupported(fmt::format("it selects {} entries", count));
  return node.Share(node.EmitAll(TopK{node.input(0).rank() - 1, static_cast<int32_t>(count), true},
                                 {node.input(0)}));
}

constexpr auto kIndexingOperators = std::to_array<Operator>({
    {Code::BROADCAST_TO, ImportBroadcastTo, 2},
    {Code::EMBEDDING_LOOKUP, ImportEmbeddingLookup, 2, Variable::kAll},
    {Code::GATHER, ImportGather, 2, Variable::kAll},
    {Code::GATHER_ND, ImportGatherNd, 2, Variable::kAll},
    {Code::REVERSE_V2, ImportReverse, 2},
    {Code::SCATTER_ND, ImportScatterNd, 3, Variable::kFirstTwo},
    {Code::SLICE, ImportSlice, 3},
    {Code::SPLIT, ImportSplit, 2, Variable::kAnyOne, /*splits=*/true},
    {Code::SPLIT_V, ImportSplitV, 3, Variable::kFirst, /*splits=*/true},
    {Code::STRIDED_SLICE, ImportStridedSlice, 4},
    {Code::TILE, ImportTile, 2},
    {Code::TOPK_V2, ImportTopK, 2, Variable::kFirst, /*splits=*/true},
    {Code::UNPACK, ImportUnpack, 1, Variable::kFirst, /*splits=*/true},
});

}  // namespace

std::span<const Operator> IndexingOperators() { return kIndexingOperators; }

}  // namespace tare::importing::from_tflite
