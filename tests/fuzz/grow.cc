#include "tests/fuzz/grow.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "sdk/arith/function.h"
#include "sdk/arith/limits.h"
#include "sdk/arith/requantize.h"
#include "sdk/format/attributes.h"
#include "sdk/format/checked_size.h"
#include "sdk/format/shapes.h"
#include "sdk/format/verify.h"
#include "tests/fuzz/constants.h"
#include "tests/fuzz/draws.h"
#include "tests/fuzz/mutate.h"
#include "tests/support/draft.h"

namespace tare::fuzz {
namespace {

using draft::Draft;
using draft::ElementType;
using draft::Grid;
using draft::Shape;

template <typename Op>
struct StoredFor;
#define TARE_DEFINE(Name)            \
  template <>                        \
  struct StoredFor<draft::Name##T> { \
    using Type = schema::Name;       \
  };
TARE_OPERATORS(TARE_DEFINE)
#undef TARE_DEFINE

// Appends one node that reads the tensor `x`.
class Grower {
 public:
  Grower(Draft& model, uint32_t x, Shape shape, const Grid& grid, Dice& dice)
      : model_(model),
        x_(x),
        type_(model.tensors[x]->type),
        shape_(std::move(shape)),
        grid_(grid),
        dice_(dice),
        constants_(model, dice) {}

  // Returns its output.
  uint32_t Append(draft::Op op) {
    switch (op) {
#define TARE_CASE(Name) \
  case draft::Op::Name: \
    return WithType(format::TraitsOf(schema::Op::Name), Append(draft::Name##T()));
      TARE_OPERATORS(TARE_CASE)
#undef TARE_CASE
      case draft::Op::NONE:
        break;
    }
    return x_;
  }

 private:
  uint32_t WithType(const OpTraits& traits, uint32_t output) {
    if (traits.gives == OutputType::kInt64) {
      model_.SetType(output, ElementType::Int64);
    } else if (traits.gives == OutputType::kBool) {
      model_.SetType(output, ElementType::Bool);
    } else if (traits.gives == OutputType::kStated) {
      model_.SetType(output, DrawEnum<ElementType>());
    } else if (!grid_ && type_ != ElementType::Float32 && traits.Has(OperandRole::kData)) {
      model_.SetType(output, type_);
    }
    return output;
  }

  // Any operator whose attributes are single numbers, and whose output has the input's rank. The
  // others have overloads, as do those with limits that chance would seldom come near.
  template <typename Op>
  uint32_t Append(Op op) {
    return AppendByTraits(std::move(op), rank());
  }

  template <typename Op>
  uint32_t AppendByTraits(Op op, size_t output_rank) {
    using Table = StoredFor<Op>::Type;
    std::apply([&](auto&... members) { (DrawAttribute(members), ...); },
               format::MembersFor<Table>(op));
    std::vector<uint32_t> operands;
    for (const OperandRole role : format::OpFor<Table, format::CheckedSize>::kTraits.roles) {
      if (role == OperandRole::kData)
        operands.push_back(std::ranges::count(operands, x_) > 0 ? AddPlain(type_) : x_);
      if (role == OperandRole::kCondition) operands.push_back(AddPlain(ElementType::Bool));
      if (role == OperandRole::kIndices)
        operands.push_back(AddIndices(shape_.empty() ? 1 : shape_[0]));
    }
    return model_.AddNode(std::move(op), operands, output_rank, {});
  }

  void DrawAttribute(bool& flag) { flag = dice_.OneIn(2); }
  void DrawAttribute(int32_t& axis) { axis = DrawAxis(); }
  void DrawAttribute(float& real) { real = std::abs(DrawReal(dice_)); }
  void DrawAttribute(uint8_t& function) {
    function = dice_.OneIn(4) ? DrawFunction(dice_) : static_cast<uint8_t>(Function::kLess);
  }
  template <typename Enum>
  void DrawAttribute(Enum& value) {
    value = DrawEnum<Enum>();
  }

  uint32_t Append(draft::PositionsT op) { return AppendByTraits(op, /*output_rank=*/1); }
  uint32_t Append(draft::AxisSizeT op) { return AppendByTraits(op, /*output_rank=*/0); }
  uint32_t Append(draft::NonZeroT op) { return AppendByTraits(op, /*output_rank=*/2); }
  uint32_t Append(draft::MeanT op) { return AppendReduction(std::move(op)); }
  uint32_t Append(draft::ResizeNearestT op) { return AppendResize(std::move(op), grid_); }
  uint32_t Append(draft::ResizeBilinearT op) { return AppendResize(std::move(op), MeanGrid()); }
  uint32_t Append(draft::ChannelAffineT op) {
    return AppendWeighted(std::move(op), {channels(), 1});
  }

  uint32_t Append(draft::FullyConnectedT op) {
    return AppendWeighted(std::move(op), {DrawSize(dice_, 20), channels()});
  }

  uint32_t Append(draft::MaxPoolT op) {
    return model_.AddNode(WithWindow(std::move(op)), {x_}, rank(), grid_);
  }

  uint32_t Append(draft::ReduceT op) {
    DrawAttribute(op.function);
    return AppendReduction(std::move(op));
  }

  uint32_t Append(draft::TopKT /*op*/) {
    const draft::TopKT op{.axis = DrawAxis(), .count = dice_.Int(1, 3), .largest = dice_.OneIn(2)};
    const uint32_t values = model_.AddNode(op, {x_}, rank(), {});
    const auto positions = static_cast<uint32_t>(model_.tensors.size());
    model_.tensors.push_back(std::make_unique<draft::TensorT>(*model_.tensors[values]));
    model_.SetType(positions, ElementType::Int64);
    model_.nodes.back()->more_outputs = {positions};
    return values;
  }

  uint32_t Append(draft::NonMaxSuppressionT op) {
    op = {.most_per_class = DrawSize(dice_, 5),
          .iou_threshold = dice_.Real(0, 1),
          .score_threshold = DrawReal(dice_),
          .centered = dice_.OneIn(2)};
    const bool fits = rank() == 3 && type_ == ElementType::Float32;
    const Shape shape = fits ? shape_ : Shape{dice_.Int(1, 2), dice_.Int(1, 3), DrawSize(dice_, 9)};
    return model_.AddNode(
        op, {constants_.AddReals({shape[0], shape[2], 4}), fits ? x_ : constants_.AddReals(shape)},
        /*rank=*/2, {});
  }

  uint32_t Append(draft::ScatterT op) {
    DrawAttribute(op.function);
    const uint32_t indices = AddIndices(shape_.empty() ? 1 : shape_[0]);
    Shape shape = shape_;
    if (!shape.empty()) shape[0] = model_.tensors[indices]->shape[0];
    return model_.AddNode(op, {indices, x_, AddPlain(type_, shape)}, rank(), {});
  }

  uint32_t Append(draft::RecurrentT op) {
    DrawAttribute(op.cell);
    DrawAttribute(op.reverse);
    const auto cell = static_cast<Cell>(op.cell);
    const bool fits = rank() == 3 && type_ == ElementType::Float32 &&
                      channels() % GateCount(cell) == 0 && channels() < 256;
    const Shape gates =
        fits ? shape_ : Shape{dice_.Int(1, 3), dice_.Int(1, 2), GateCount(cell) * dice_.Int(1, 20)};
    const int32_t units = gates[2] / GateCount(cell);
    return model_.AddNode(op,
                          {fits ? x_ : constants_.AddReals(gates),
                           constants_.AddReals({StateCount(cell), gates[1], units}),
                           constants_.AddReals({units + 1, gates[2]})},
                          /*rank=*/3, {});
  }

  uint32_t Append(draft::AttentionT op) {
    const bool fits = rank() == 4 && type_ == ElementType::Float32 && channels() <= kMaxHeadSize;
    const Shape shape =
        fits ? shape_ : Shape{dice_.Int(1, 2), dice_.Int(1, 9), 2, DrawSize(dice_, 20)};
    const uint32_t x = fits ? x_ : constants_.AddReals(shape);
    op = {.scale = DrawReal(dice_), .capacity = dice_.OneIn(2) ? 0 : shape[1] + dice_.Int(0, 70)};
    return model_.AddNode(
        op,
        {x, x, x, AddPlain(ElementType::Bool, {1, 1}), constants_.AddReals({1, dice_.Int(1, 3)})},
        /*rank=*/4, {});
  }

  uint32_t Append(draft::TokenPositionsT op) {
    op.capacity = dice_.Int(3, 70);
    return model_.AddNode(op, {AddPlain(ElementType::Bool, {dice_.Int(1, 2), dice_.Int(1, 3)})},
                          /*rank=*/2, {});
  }

  uint32_t Append(draft::ConvertT op) {
    const Grid other = grid_ ? Grid() : DrawGrid(dice_, DrawScale(dice_), DrawBits(dice_));
    return model_.AddNode(op, {x_}, rank(), other);
  }

  size_t rank() const { return shape_.size(); }
  int32_t channels() const { return shape_.empty() ? 1 : shape_.back(); }
  float scale() const { return grid_ ? grid_->scale : 1; }

  int32_t DrawAxis() { return dice_.Int(0, std::max(static_cast<int32_t>(rank()) - 1, 0)); }

  template <typename Enum>
  Enum DrawEnum() {
    return static_cast<Enum>(dice_.Int(0, static_cast<int>(Enum::MAX)));
  }

  Grid OutputGrid(float output_scale) {
    const int32_t bits = type_ == ElementType::Int16 ? dice_.Int(7, 16) : DrawBits(dice_);
    return grid_ ? DrawGrid(dice_, output_scale, bits) : Grid();
  }

  // A constant that broadcasts to `x`, and is not quantized.
  uint32_t AddPlain(ElementType type) {
    Shape shape = shape_;
    for (int32_t& size : shape) size = dice_.OneIn(2) ? 1 : size;
    return AddPlain(type, shape);
  }

  uint32_t AddPlain(ElementType type, const Shape& shape) {
    if (type == ElementType::Float32) return constants_.AddReals(shape);
    return constants_.AddIntegers(type, shape, constants_.DrawElements(shape, [&] {
      return dice_.OneOf<int64_t>(
          {INT64_MIN, INT64_MAX, INT32_MIN, dice_.Int(-2, 2), dice_.Int(-2, 2)});
    }));
  }

  // `x` itself, or a constant.
  uint32_t DrawOperand(const Shape& shape, const Grid& grid) {
    if (shape == shape_ && grid == grid_) return x_;
    if (!grid) return constants_.AddReals(shape);
    const int32_t bits = std::ilogb(grid->max - grid->min + 1);
    const uint32_t constant = constants_.AddCodes(shape, *grid, bits);
    model_.SetGrid(constant, grid);
    return constant;
  }

  template <typename Op>
  Op WithWindow(Op op) {
    op.window = DrawWindow(dice_);
    return op;
  }

  uint32_t AddIntegerWeights(const Shape& shape, float output_scale) {
    const int32_t bits = DrawBits(dice_);
    AffineParams grid = DrawGrid(dice_, 1, bits);
    grid.min = std::max(grid.min, -kMaxWeight);
    const uint32_t index = constants_.AddCodes(shape, grid, bits);
    draft::TensorT& weights = *model_.tensors[index];
    weights.bits = bits;
    const float multiplier = DrawRatio(dice_, kWeightedLimits, 0.005f);
    weights.scales =
        constants_.DrawElements({shape[0]}, [&] { return multiplier * output_scale / scale(); });
    if (bits < 8 && dice_.OneIn(2)) {
      weights.zero_points =
          constants_.DrawElements({shape[0]}, [&] { return dice_.Int(grid.min, grid.max); });
    }
    return index;
  }

  void CutIntoBlocks(draft::TensorT& weights) {
    const int32_t depth = weights.shape[1];
    if (weights.bits >= 8 || !weights.zero_points.empty() || dice_.OneIn(2)) return;
    weights.block_size = std::gcd(depth, dice_.OneOf({2, 8, 32, depth}));
    const int32_t half = 1 << (weights.bits - 1);
    for (int64_t i = 0; i < int64_t{weights.shape[0]} * depth / weights.block_size; ++i) {
      const int32_t zero_point = dice_.Int(-half, half - 1);
      const int32_t most = WeightBlock::MostMultiplier(zero_point, weights.bits);
      weights.blocks.push_back(WeightBlock{dice_.Int(1, most), zero_point}.Pack(weights.bits));
    }
  }

  template <typename Op>
  uint32_t AppendWeighted(Op op, const Shape& shape) {
    op.bounds = DrawBounds(dice_);
    if (type_ == ElementType::Int16 || dice_.OneIn(3)) return AppendHybrid(std::move(op), shape);
    if (!grid_) {
      return model_.AddNode(std::move(op),
                            {x_, constants_.AddReals(shape), constants_.AddReals({shape[0]})},
                            rank(), {});
    }
    const float output_scale = DrawScale(dice_);
    const uint32_t weights = AddIntegerWeights(shape, output_scale);
    const int32_t level = dice_.OneIn(8) ? dice_.OneOf({-1, 1}) * 0x7FF0'0000 : 0;
    const auto biases =
        constants_.DrawElements({shape[0]}, [&] { return level + dice_.Int(-999, 999); });
    const uint32_t bias = constants_.AddConstant(ElementType::Int32, {shape[0]}, biases);
    return model_.AddNode(std::move(op), {x_, weights, bias}, rank(), OutputGrid(output_scale));
  }

  template <typename Op>
  uint32_t AppendHybrid(Op op, const Shape& shape) {
    if constexpr (requires { op.dynamic; }) {
      if (!grid_)
        op.dynamic = std::make_unique<draft::Dynamic>(draft::DynamicMode::PerRow, 8, false, false);
    }
    const float output_scale = DrawScale(dice_);
    const uint32_t weights = AddIntegerWeights(shape, output_scale);
    if (std::is_same_v<Op, draft::FullyConnectedT> && !grid_)
      CutIntoBlocks(*model_.tensors[weights]);
    const int32_t fewest = type_ == ElementType::Int16 ? 2 : 9;
    const Grid output =
        grid_ && dice_.OneIn(2) ? DrawGrid(dice_, output_scale, dice_.Int(fewest, 16)) : Grid();
    return model_.AddNode(std::move(op), {x_, weights, constants_.AddReals({shape[0]})}, rank(),
                          output);
  }

  uint32_t Append(draft::MatMulT op) {
    Shape shape = shape_;
    shape.resize(std::max<size_t>(rank(), 2), 1);
    for (int32_t& size : shape) {
      if (dice_.OneIn(2)) size = size == 1 ? DrawSize(dice_, 3) : 1;
    }
    shape.rbegin()[1] = channels();
    shape.back() = DrawSize(dice_, 20);
    return model_.AddNode(op, {x_, constants_.AddReals(shape)}, rank(), {});
  }

  // Now and then one is outside.
  uint32_t AddIndices(int32_t rows) {
    // An axis may be empty.
    const int32_t last = std::max(rows - 1, 0);
    const Shape shape{DrawSize(dice_, 5)};
    return constants_.AddIntegers(
        dice_.OneIn(2) ? ElementType::Int64 : DrawEnum<ElementType>(), shape,
        constants_.DrawElements(shape, [&] {
          return dice_.OneIn(32)
                     ? dice_.OneOf<int64_t>({INT64_MIN, INT64_MAX, rows, -1 - int64_t{rows}})
                     : int64_t{dice_.Int(-rows, last)};
        }));
  }

  uint32_t Append(draft::EmbeddingT op) {
    const Shape shape{DrawSize(dice_, 9), DrawSize(dice_, 9)};
    const uint32_t weights =
        dice_.OneIn(4) ? constants_.AddReals(shape) : AddIntegerWeights(shape, DrawScale(dice_));
    CutIntoBlocks(*model_.tensors[weights]);
    return model_.AddNode(op, {AddIndices(shape[0]), weights}, /*rank=*/2, {});
  }

  uint32_t Append(draft::ConvT op) {
    op = WithWindow(std::move(op));
    op.groups = dice_.OneOf({1, 1, std::max(channels(), 1), channels() % 2 == 0 ? 2 : 1});
    const int32_t per_group = op.groups > 2 ? dice_.OneOf({1, 1, 2}) : DrawSize(dice_, 20);
    const Shape shape{std::min(op.groups, 1 << 20) * per_group, op.window->height().size(),
                      op.window->width().size(), channels() / op.groups};
    return AppendWeighted(std::move(op), shape);
  }

  template <typename Op>
    requires std::derived_from<format::OpFor<typename StoredFor<Op>::Type, format::CheckedSize>,
                               Binary>
  uint32_t Append(Op op) {
    Shape shape = shape_;
    Grid grid = grid_;
    if (!dice_.OneIn(4)) {
      for (int32_t& size : shape) {
        if (dice_.OneIn(2)) size = size == 1 ? DrawSize(dice_, 3) : 1;
      }
      shape.erase(shape.begin(), shape.begin() + dice_.Int(0, static_cast<int32_t>(rank())));
      grid = OutputGrid(scale() * dice_.Real(0.5f, 1));
    }
    std::vector operands{x_, DrawOperand(shape, grid)};
    if (dice_.OneIn(2)) std::swap(operands[0], operands[1]);
    const float output_scale =
        grid && std::is_same_v<Op, draft::MultiplyT>
            ? scale() * grid->scale / DrawRatio(dice_, kMultiplyLimits, 0.01f)
            : scale() / DrawRatio(dice_, kAddLimits, 0.5f);
    op.bounds = DrawBounds(dice_);
    if constexpr (requires { op.function; }) op.function = DrawFunction(dice_);
    return model_.AddNode(std::move(op), operands, rank(), OutputGrid(output_scale));
  }

  uint32_t Append(draft::LookupTableT op) {
    op.expression.emplace_back(static_cast<uint8_t>(Function::kInput), 0, 0, 0);
    for (uint32_t term = 1; !dice_.OneIn(4); ++term) {
      const uint8_t function = DrawFunction(dice_);
      const uint32_t other = dice_.Below(term);
      op.expression.emplace_back(function, term - 1, other, DrawReal(dice_));
    }
    std::vector operands{x_};
    const Grid grid = OutputGrid(DrawScale(dice_));
    if (grid && type_ == ElementType::Int8)
      operands.push_back(constants_.AddCodes({256}, *grid, /*bits=*/8));
    return model_.AddNode(std::move(op), operands, rank(), grid);
  }

  Grid MeanGrid() { return OutputGrid(scale() / DrawRatio(dice_, kMeanLimits, 1)); }

  uint32_t Append(draft::AveragePoolT op) {
    op = WithWindow(std::move(op));
    op.count_padding = dice_.OneIn(2);
    return model_.AddNode(std::move(op), {x_}, rank(), MeanGrid());
  }

  uint32_t AppendReduction(auto op) {
    for (size_t axis = 0; axis < rank(); ++axis) {
      if (dice_.OneIn(2)) op.axes.push_back(static_cast<int32_t>(axis));
    }
    op.keep_dims = dice_.OneIn(2);
    const size_t output_rank = rank() - (op.keep_dims ? 0 : op.axes.size());
    return model_.AddNode(std::move(op), {x_}, output_rank, MeanGrid());
  }

  uint32_t Append(draft::ConcatT op) {
    op.axis = DrawAxis();
    std::vector operands{x_};
    while (!shape_.empty() && !dice_.OneIn(3)) {
      Shape shape = shape_;
      if (dice_.OneIn(3)) shape[op.axis] = DrawSize(dice_, 3);
      operands.push_back(DrawOperand(shape, grid_));
    }
    return model_.AddNode(op, operands, rank(), grid_);
  }

  uint32_t Append(draft::PadT op) {
    for (Shape* padding : {&op.before, &op.after}) {
      padding->resize(rank());
      std::ranges::generate(*padding, [&] { return dice_.OneIn(3) ? DrawSize(dice_, 2) : 0; });
    }
    op.value = DrawReal(dice_);
    if (dice_.OneIn(2)) op.mode = DrawEnum<draft::PadMode>();
    return model_.AddNode(std::move(op), {x_}, rank(), grid_);
  }

  uint32_t Append(draft::SliceT op) {
    const auto number = [&] {
      return dice_.OneOf({INT32_MIN, INT32_MAX, dice_.Int(-3, 3), dice_.Int(-3, 3)});
    };
    op.axes.assign(rank(), {0, INT32_MAX, 1});
    for (draft::SliceAxis& axis : op.axes) {
      if (dice_.OneIn(3)) axis = {number(), number(), number()};
    }
    return model_.AddNode(std::move(op), {x_}, rank(), grid_);
  }

  template <typename Op>
  uint32_t AppendResize(Op op, const Grid& grid) {
    const auto axis = [&] {
      return draft::ResizeAxis{DrawEnum<draft::Coordinates>(),
                               dice_.OneIn(2) ? 0 : std::abs(DrawReal(dice_))};
    };
    if constexpr (requires { op.rule; }) op.rule = DrawEnum<draft::NearestRule>();
    op.sampling = std::make_unique<draft::Sampling>(draft::Sampling{axis(), axis()});
    const uint32_t output = model_.AddNode(std::move(op), {x_}, /*rank=*/0, grid);
    const draft::TensorT& from = *model_.tensors[x_];
    draft::TensorT& to = *model_.tensors[output];
    to.shape = from.shape;
    to.named_axes = from.named_axes;
    for (size_t i = 1; i < std::min<size_t>(rank(), 3); ++i) to.shape[i] = DrawSize(dice_, 6);
    return output;
  }

  // Each axis moves with its named dimensions, so that the model can still be resized.
  uint32_t Append(draft::ReshapeT op) {
    const uint32_t output = model_.AddNode(op, {x_}, /*rank=*/0, grid_);
    const draft::TensorT& from = *model_.tensors[x_];
    draft::TensorT& to = *model_.tensors[output];
    to.shape.assign(dice_.OneIn(2) ? 4 : dice_.Int(1, kMaxRank), 1);
    for (uint32_t axis = 0; axis < rank(); ++axis) {
      const uint32_t target = dice_.Below(to.shape.size());
      // The factor of an empty axis has no limit.
      to.shape[target] = static_cast<int32_t>(
          std::min<int64_t>(int64_t{to.shape[target]} * from.shape[axis], INT32_MAX));
      for (const draft::NamedAxis& named : from.named_axes) {
        if (named.axis() == axis) to.named_axes.emplace_back(target, named.dimension());
      }
    }
    return output;
  }

  uint32_t Append(draft::TransposeT op) {
    for (int32_t axis = 0; std::cmp_less(axis, rank()); ++axis) {
      op.permutation.insert(op.permutation.begin() + dice_.Int(0, axis), axis);
    }
    return model_.AddNode(std::move(op), {x_}, rank(), grid_);
  }

  uint32_t Append(draft::SoftmaxT op) {
    std::vector operands{x_};
    if (grid_ && type_ == ElementType::Int8) {
      auto table =
          constants_.DrawElements({256}, [&] { return dice_.OneOf({0, 1, 999, kSoftmaxOne}); });
      table[0] = kSoftmaxOne;
      operands.push_back(constants_.AddConstant(ElementType::Int32, {256}, table));
    }
    return model_.AddNode(op, operands, rank(), OutputGrid(DrawScale(dice_)));
  }

  Draft& model_;
  uint32_t x_;
  ElementType type_;
  Shape shape_;
  Grid grid_;
  Dice& dice_;
  Constants constants_;
};

}  // namespace

std::vector<std::byte> GrowModel(std::span<const std::byte> file, Dice& dice) {
  const std::vector<std::byte> sealed = Resealed(file);
  const format::VerifiedModel verified = *format::Verify(sealed);
  if (verified.migrated.size() > 0)
    file = std::as_bytes(std::span(verified.migrated.data(), verified.migrated.size()));
  const schema::Model& stored = *verified.root;
  const auto& outputs = *stored.outputs();
  // Mostly a chain.
  const uint32_t x =
      outputs.Get(dice.OneIn(4) ? dice.Below(outputs.size()) : outputs.size() - 1)->tensor();
  const format::Sizes sizes =
      format::ResolveShapes(stored, format::DefaultDimensionSizes(stored))->at(x);
  const schema::Tensor& tensor = *stored.tensors()->Get(x);

  Draft model(file);
  model.header = std::make_unique<draft::Header>(/*checksum=*/0, format::kVersion);
  Grower grower(model, x, Shape(sizes.begin(), sizes.end()),
                format::IsQuantized(tensor) ? format::GridOf(tensor) : Grid(), dice);
  // Convolutions have the most kernels.
  const auto op = sizes.size() == 4 && dice.OneIn(5)
                      ? draft::Op::Conv
                      : static_cast<draft::Op>(dice.Int(1, static_cast<int>(draft::Op::MAX)));
  model.AddOutput(grower.Append(op));
  model.nodes.back()->stays_float = format::IsFloat(tensor) && dice.OneIn(3);
  // What is no output gives its memory to later tensors.
  if (dice.OneIn(2)) model.outputs.erase(model.outputs.end() - 2);
  if (dice.OneIn(16)) model.states = {{/*_input=*/0, dice.Below(model.outputs.size())}};
  return model.ToFile();
}

}  // namespace tare::fuzz
