#include "models/importing/movement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "models/passes/permutation.h"

namespace tare::importing {
namespace {

Result<Tensor> FoldConcat(const std::vector<Tensor>& parts, int32_t axis) {
  std::vector<Shape> shapes;
  for (const Tensor& part : parts) {
    if (part.literal->elements.index() != parts[0].literal->elements.index()) {
      return InvalidModel("it mixes integers and floats");
    }
    shapes.push_back(part.shape);
  }
  TARE_ASSIGN_OR_RETURN(const Shape shape, InferShape(Concat{axis}, shapes));
  const Sizes sizes = Evaluate(shape).value_or(Sizes{});
  // Only by repeating a part can it outgrow what is there.
  std::set<const Literal*> distinct;
  for (const Tensor& part : parts) distinct.insert(part.literal.get());
  const Literal& first = *parts[0].literal;
  TARE_RETURN_IF_ERROR((distinct.size() == parts.size()
                            ? CheckedCount(sizes, first.floats() != nullptr)
                            : CheckedCount(sizes, first))
                           .status());
  const int64_t rows = ElementCount(std::span(shape).first(axis)).factor();
  const auto join = [&]<typename Elements>(const Elements& /*first*/) {
    Elements joined;
    for (int64_t row = 0; row < rows; ++row) {
      for (const Tensor& part : parts) {
        const int64_t length = part.literal->size() / rows;
        const auto begin = std::get<Elements>(part.literal->elements).begin() + (row * length);
        joined.insert(joined.end(), begin, begin + length);
      }
    }
    return Tensor::Of({sizes, std::move(joined)});
  };
  return std::visit(join, parts[0].literal->elements);
}

// The size of an axis of `x`, divided among blocks of `block`.
Result<Dim> PerBlock(const SourceNode& node, const Tensor& x, int32_t axis, int64_t block) {
  TARE_RETURN_IF_ERROR(ExpectImage(x.shape));
  if (block < 1) return InvalidModel(fmt::format("its block size is {}", block));
  const Dim divisor = axis == 3 ? Dim(block) * block : block;
  if (const std::optional<Dim> quotient = DivideExactly(x.shape[axis], divisor)) return *quotient;
  if (!x.shape[axis].is_static()) return node.NeedsSizes("cutting it into blocks", {x.shape[axis]});
  return InvalidModel(fmt::format("blocks of {0}x{0} do not divide an axis of size {1}", block,
                                  x.shape[axis].ToString()));
}

}  // namespace

Result<Tensor> EmitConcat(const SourceNode& node, std::vector<Tensor> parts, int64_t axis) {
  const auto is_empty = [](const Tensor& part) { return ElementCount(part.shape) == 0; };
  if (std::ranges::all_of(parts, is_empty)) return parts.front();
  std::erase_if(parts, is_empty);
  TARE_ASSIGN_OR_RETURN(const int32_t joined, ResolveAxis(axis, parts[0].rank()));
  if (parts.size() == 1) return parts[0];
  if (std::ranges::all_of(parts, [](const Tensor& part) { return part.literal != nullptr; })) {
    return FoldConcat(parts, joined);
  }
  return node.Emit(Concat{joined}, parts);
}

Result<Tensor> EmitOpenReshape(const SourceNode& node, const Tensor& x, const Shape& stated) {
  Shape shape = stated;
  const auto open = std::ranges::find(shape, Dim(-1));
  if (open == shape.end()) return node.EmitReshape(x, shape);
  *open = 1;
  const Shape counts = {ElementCount(x.shape), ElementCount(shape)};
  const std::optional<Dim> rest = DivideExactly(counts[0], counts[1]);
  if (!rest && counts[1].factor() > 0 && !Evaluate(counts)) {
    return node.NeedsSizes("the -1 in its shape", counts);
  }
  if (!rest) {
    return InvalidModel(
        fmt::format("its input {} does not fill {}", ToString(x.shape), ToString(stated)));
  }
  *open = *rest;
  return node.EmitReshape(x, shape);
}

Result<Tensor> EmitSqueeze(const SourceNode& node, const Tensor& x, const Sizes& stated_axes) {
  TARE_ASSIGN_OR_RETURN(const std::vector<int32_t> axes, ResolveAxes(stated_axes, x.rank()));
  Shape shape;
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    const bool goes = axes.empty() ? x.shape[axis] == 1 : std::ranges::binary_search(axes, axis);
    if (!goes) shape.push_back(x.shape[axis]);
  }
  return node.EmitReshape(x, shape);
}

Result<Tensor> EmitUnsqueeze(const SourceNode& node, const Tensor& x, const Sizes& stated_axes) {
  TARE_ASSIGN_OR_RETURN(
      const std::vector<int32_t> axes,
      ResolveAxes(stated_axes, x.rank() + static_cast<int32_t>(stated_axes.size())));
  Shape shape = x.shape;
  for (const int32_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return node.EmitReshape(x, shape);
}

Result<Tensor> EmitStatedTranspose(const SourceNode& node, const Tensor& x, const Sizes& axes) {
  Permutation permutation;
  for (const int64_t axis : axes) {
    TARE_ASSIGN_OR_RETURN(permutation.emplace_back(), ResolveAxis(axis, x.rank()));
  }
  return node.EmitTranspose(x, permutation);
}

Result<Tensor> EmitBlocks(const SourceNode& node, const Tensor& x, int64_t rows, int64_t columns,
                          BlockOrder order) {
  const Dim channels = DivideExactly(x.shape[3], rows * columns).value();
  const Dim lines = x.shape[0] * x.shape[1];
  // As few axes as will do: other runtimes take no more than five.
  const bool is_last = order == BlockOrder::kChannelLast;
  TARE_ASSIGN_OR_RETURN(
      Tensor y, node.EmitReshape(x, is_last ? Shape{lines, x.shape[2], rows, channels * columns}
                                            : Shape{lines, x.shape[2], channels, rows, columns}));
  TARE_ASSIGN_OR_RETURN(
      y, node.EmitTranspose(y, is_last ? Permutation{0, 2, 1, 3} : Permutation{0, 3, 1, 4, 2}));
  return node.EmitReshape(y, {x.shape[0], x.shape[1] * rows, x.shape[2] * columns, channels});
}

Result<Tensor> EmitDepthToSpace(const SourceNode& node, const Tensor& x, int64_t block,
                                BlockOrder order) {
  TARE_RETURN_IF_ERROR(PerBlock(node, x, 3, block).status());
  return EmitBlocks(node, x, block, block, order);
}

Result<Tensor> EmitSpaceToDepth(const SourceNode& node, const Tensor& x, int64_t block,
                                BlockOrder order) {
  TARE_ASSIGN_OR_RETURN(const Dim height, PerBlock(node, x, 1, block));
  TARE_ASSIGN_OR_RETURN(const Dim width, PerBlock(node, x, 2, block));
  TARE_ASSIGN_OR_RETURN(
      Tensor y, node.EmitReshape(x, {x.shape[0] * height, block, width, block, x.shape[3]}));
  const bool is_last = order == BlockOrder::kChannelLast;
  TARE_ASSIGN_OR_RETURN(
      y, node.EmitTranspose(y, is_last ? Permutation{0, 2, 1, 3, 4} : Permutation{0, 2, 4, 1, 3}));
  return node.EmitReshape(y, {x.shape[0], height, width, x.shape[3] * block * block});
}

}  // namespace tare::importing
