#include "models/tflite/write_operator.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "models/exporting/lower.h"
#include "models/passes/permutation.h"
#include "models/tflite/nearest.h"
#include "models/tflite/node_writer.h"
#include "models/tflite/write_float.h"
#include "models/tflite/write_table.h"

namespace tare::exporting::to_tflite {
namespace {

using tflite::Padding;

int32_t SizeOf(const Dim& dim) { return static_cast<int32_t>(dim.factor()); }

// Empty if neither kind of padding gives these windows.
std::optional<Padding> PaddingOf(const Window2d& window, const Shape& from, const Shape& to) {
  bool valid = true;
  bool same = true;
  for (const size_t axis : {1, 2}) {
    const WindowAxis& along = axis == 1 ? window.height : window.width;
    const int64_t input = from[axis].factor();
    const int64_t output = to[axis].factor();
    const int64_t total =
        std::max<int64_t>(((output - 1) * along.stride) + along.Extent() - input, 0);
    valid = valid && along.pad_before == 0 && total == 0;
    same = same && output == (input - 1) / along.stride + 1 && along.pad_before == total / 2;
  }
  if (valid) return Padding::VALID;
  return same ? std::optional(Padding::SAME) : std::nullopt;
}

struct OperatorWriter : NodeWriter {
  // For an operator whose output must have its input's grid.
  Form LikeInput(const Shape& shape) const { return {shape, x().grid, x().type}; }
  Tensor OnOwnGrid(const Tensor& y) const { return out.Clamp(out.Requantize(y, output.grid), {}); }

  Tensor Paddings(const Pad& op) const {
    Ints pairs;
    for (size_t axis = 0; axis < op.before.size(); ++axis)
      pairs.insert(pairs.end(), {op.before[axis], op.after[axis]});
    return out.Constant({{std::ssize(op.before), 2}}, pairs);
  }

  Tensor Padded(const Pad& op) const {
    const Form form = LikeInput(*InferShape(op, {&x().shape, 1}));
    if (op.value == 0) return out.Emit(Code::PAD, {x(), Paddings(op)}, form);
    return out.Emit(Code::PADV2, {x(), Paddings(op), out.Scalar(x(), op.value)}, form);
  }

  // The input, padded with `value` if need be, and the padding that is left to do.
  std::pair<Tensor, Padding> ForWindow(const Window2d& window, float value) const {
    if (const std::optional<Padding> padding = PaddingOf(window, x().shape, output.shape))
      return {x(), *padding};
    const auto& [height, width] = window;
    return {Padded({{0, height.pad_before, width.pad_before, 0},
                    {0, height.pad_after, width.pad_after, 0},
                    value}),
            Padding::VALID};
  }

  // With `order`, the weights are transposed, and their channels come last.
  std::vector<Tensor> WithParameters(const Tensor& input, const Permutation& order = {}) const {
    Value weights = Operand(Weighted::kWeights);
    Elements elements = *weights.constant;
    if (!order.empty()) {
      const auto positions = TransposedPositions(Evaluate(weights.shape).value(), order);
      std::visit([&](auto& held) { held = Permuted(held, positions); }, elements);
      weights.shape = Permuted(weights.shape, order);
    }
    std::vector<float> scales;
    std::vector<float> bias_scales;
    for (const AffineParams& grid : weights.channel_grids) {
      scales.push_back(grid.scale);
      bias_scales.push_back(grid.scale * x().grid->scale);
    }
    const Value& bias = Operand(Weighted::kBias);
    return {input, out.Constant({weights.shape}, elements, scales, order.empty() ? 0 : 3),
            out.Constant({bias.shape}, *bias.constant, bias_scales)};
  }

  Written Pool(Code code, const Window2d& window, const Tensor& input, Padding padding) const {
    const auto& [height, width] = window;
    if (height.Extent() > height.size || width.Extent() > width.size)
      return Unsupported("TFLite has no such dilated pool");
    return out.Emit(code, {input}, LikeInput(output.shape),
                    tflite::Pool2DOptionsT{.padding = padding,
                                           .stride_w = width.stride,
                                           .stride_h = height.stride,
                                           .filter_width = width.size,
                                           .filter_height = height.size});
  }

  // For a pad or a resize that TFLite has no mode for.
  Tensor Gathered() const {
    Tensor y = x();
    for (int32_t axis = 0; axis < std::ssize(y.shape); ++axis) {
      const bool is_resized = As<ResizeNearest>(node.op) != nullptr && (axis == 1 || axis == 2);
      if (y.shape[axis] == output.shape[axis] && !is_resized) continue;
      const Ints sources =
          SourcesAlong(node.op, axis, y.shape[axis].factor(), output.shape[axis].factor());
      Form form = y;
      form.shape[axis] = output.shape[axis];
      y = out.Emit(Code::GATHER, {y, out.List(sources)}, form,
                   tflite::GatherOptionsT{.axis = axis});
    }
    return y;
  }

  // In the first of TFLite's coordinate modes of which `same` says that it does the same.
  template <typename Options>
  std::optional<Tensor> Resized(Code code, const ImageResize& op, const auto& same) const {
    for (const Coordinates mode :
         {Coordinates::kHalfPixel, Coordinates::kAsymmetric, Coordinates::kAlignCorners}) {
      if (!same(op.rows, mode, x().shape[1].factor(), op.height.factor()) ||
          !same(op.columns, mode, x().shape[2].factor(), op.width.factor())) {
        continue;
      }
      return out.Emit(code, {x(), out.List({SizeOf(op.height), SizeOf(op.width)})},
                      LikeInput(output.shape),
                      Options{.align_corners = mode == Coordinates::kAlignCorners,
                              .half_pixel_centers = mode == Coordinates::kHalfPixel});
    }
    return std::nullopt;
  }

  // Their kernels compare codes, so both inputs get the output's grid.
  Tensor Compared(Code code, const Binary& op) const {
    const std::vector sides{out.Requantize(x(), output.grid),
                            out.Requantize(inputs[1], output.grid)};
    return out.Clamp(out.Emit(code, sides, output), op.bounds);
  }

  Written operator()(const Conv& op) const {
    const auto [input, padding] = ForWindow(op.window, 0);
    const auto with_window = [&](auto options) {
      options.padding = padding;
      options.stride_h = op.window.height.stride;
      options.stride_w = op.window.width.stride;
      options.dilation_h_factor = op.window.height.dilation;
      options.dilation_w_factor = op.window.width.dilation;
      return options;
    };
    if (op.groups == 1 || Operand(Weighted::kWeights).shape[3] != 1) {
      return out.Clamp(out.Emit(Code::CONV_2D, WithParameters(input), output,
                                with_window(tflite::Conv2DOptionsT())),
                       op.bounds);
    }
    const tflite::DepthwiseConv2DOptionsT options{.depth_multiplier =
                                                      SizeOf(output.shape[3]) / op.groups};
    return out.Clamp(out.Emit(Code::DEPTHWISE_CONV_2D, WithParameters(input, {3, 1, 2, 0}), output,
                              with_window(options)),
                     op.bounds);
  }
  Written operator()(const FullyConnected& op) const {
    return out.Clamp(out.Emit(Code::FULLY_CONNECTED, WithParameters(x()), output,
                              tflite::FullyConnectedOptionsT()),
                     op.bounds);
  }
  // It has been lowered.
  Written operator()(const ChannelAffine& /*op*/) const { std::abort(); }
  Written operator()(const Add& op) const {
    return out.Clamp(out.Emit(Code::ADD, inputs, output, tflite::AddOptionsT()), op.bounds);
  }
  Written operator()(const Subtract& op) const {
    return out.Clamp(out.Emit(Code::SUB, inputs, output, tflite::SubOptionsT()), op.bounds);
  }
  Written operator()(const Multiply& op) const {
    return out.Clamp(out.Emit(Code::MUL, inputs, output, tflite::MulOptionsT()), op.bounds);
  }
  Written operator()(const Minimum& op) const { return Compared(Code::MINIMUM, op); }
  Written operator()(const Maximum& op) const { return Compared(Code::MAXIMUM, op); }
  Written operator()(const PRelu& op) const {
    return out.Clamp(out.Emit(Code::PRELU, inputs, output), op.bounds);
  }
  Written operator()(const LookupTable& op) const {
    return WriteTable(op.expression, x(), node.inputs.size() > 1 ? &Operand(1) : nullptr, output,
                      out);
  }
  Written operator()(const MaxPool& op) const {
    const auto [input, padding] = ForWindow(op.window, -INFINITY);
    return Pool(Code::MAX_POOL_2D, op.window, input, padding);
  }
  Written operator()(const AveragePool& op) const {
    const std::optional<Padding> padding = PaddingOf(op.window, x().shape, output.shape);
    if (!padding || (op.count_padding && padding == Padding::SAME)) {
      return Unsupported(
          "TFLite's average pool leaves out only SAME padding; count the padding in the source "
          "model");
    }
    TARE_ASSIGN_OR_RETURN(const Tensor y, Pool(Code::AVERAGE_POOL_2D, op.window, x(), *padding));
    return OnOwnGrid(y);
  }
  Written operator()(const Mean& op) const {
    return out.Clamp(out.Emit(Code::MEAN, {x(), out.List(op.axes)}, output,
                              tflite::ReducerOptionsT{.keep_dims = op.keep_dims}),
                     {});
  }
  Written operator()(const ArgMax& op) const {
    if (op.last)
      return Unsupported("TFLite's argmax takes the first of equal entries, not the last");
    Form form = output;
    form.shape.erase(form.shape.begin() + op.axis);
    const Tensor y = out.Emit(Code::ARG_MAX, {x(), out.List({op.axis})}, form,
                              tflite::ArgMaxOptionsT{.output_type = form.type});
    return out.Reshape(y, output.shape);
  }
  Written operator()(const Concat& op) const {
    return out.Emit(Code::CONCATENATION, inputs, output,
                    tflite::ConcatenationOptionsT{.axis = op.axis});
  }
  // LiteRT's kernels for padding and slicing take no more. `along(axis)` returns the operator's
  // work on that axis, as work on the middle one of three; or nothing, if it has none.
  static constexpr size_t kMostAxes = 5;
  Written AxisByAxis(const auto& along) const {
    Tensor y = x();
    Shape shape = y.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const auto op = along(axis);
      if (!op) continue;
      const std::span<const Dim> all = shape;
      Shape three{ElementCount(all.first(axis)), shape[axis], ElementCount(all.subspan(axis + 1))};
      const std::vector operands{out.Reshape(y, three)};
      three[1] = shape[axis] = output.shape[axis];
      const Node part{node.name, *op};
      TARE_ASSIGN_OR_RETURN(y,
                            (OperatorWriter{{graph, part, operands, LikeInput(three), out}}(*op)));
    }
    return out.Reshape(y, shape);
  }
  Written operator()(const Pad& op) const {
    if (op.before.size() > kMostAxes) {
      return AxisByAxis([&](size_t axis) -> std::optional<Pad> {
        if (op.before[axis] == 0 && op.after[axis] == 0) return std::nullopt;
        return Pad{{0, op.before[axis], 0}, {0, op.after[axis], 0}, op.value, op.mode};
      });
    }
    if (op.mode == PadMode::kConstant) return Padded(op);
    const bool reflects = op.mode == PadMode::kReflect;
    bool mirrors = reflects || op.mode == PadMode::kSymmetric;
    for (size_t axis = 0; axis < op.before.size(); ++axis) {
      mirrors = mirrors && std::max(op.before[axis], op.after[axis]) < x().shape[axis].factor();
    }
    if (!mirrors) return Gathered();
    return out.Emit(Code::MIRROR_PAD, {x(), Paddings(op)}, output,
                    tflite::MirrorPadOptionsT{.mode = reflects ? tflite::MirrorPadMode::REFLECT
                                                               : tflite::MirrorPadMode::SYMMETRIC});
  }
  Written operator()(const Slice& op) const {
    if (op.axes.size() > kMostAxes) {
      return AxisByAxis([&](size_t axis) -> std::optional<Slice> {
        if (op.axes[axis] == SliceAxis{}) return std::nullopt;
        return Slice{{{}, op.axes[axis], {}}};
      });
    }
    Ints begins;
    Ints ends;
    Ints strides;
    tflite::StridedSliceOptionsT options;
    for (size_t axis = 0; axis < op.axes.size(); ++axis) {
      const SliceAxis& along = op.axes[axis];
      const int32_t count = SizeOf(output.shape[axis]);
      begins.push_back(static_cast<int32_t>(along.First(x().shape[axis].factor())));
      strides.push_back(count == 1 ? 1 : along.step);
      ends.push_back(begins.back() + ((count - 1) * strides.back()) +
                     (strides.back() > 0 ? 1 : -1));
      if (along == SliceAxis{} || ends.back() < 0) options.end_mask |= 1 << axis;
    }
    return out.Emit(Code::STRIDED_SLICE, {x(), out.List(begins), out.List(ends), out.List(strides)},
                    LikeInput(output.shape), options);
  }
  Written operator()(const Reshape& /*op*/) const { return out.Reshape(x(), output.shape); }
  Written operator()(const Transpose& op) const {
    return out.Emit(Code::TRANSPOSE, {x(), out.List(op.permutation)}, LikeInput(output.shape));
  }
  Written operator()(const ResizeNearest& op) const {
    if (output.type != Type::FLOAT32) return Gathered();
    // Some of LiteRT's kernels round in float32, and others do not.
    const auto same = [&](const ResizeAxis& own, Coordinates mode, int64_t from, int64_t to) {
      return tflite::CountOtherPixels(own, op.rule, mode, from, to) == 0 &&
             tflite::CountOtherPixels({mode}, tflite::RuleFor(mode), mode, from, to) == 0;
    };
    const auto y =
        Resized<tflite::ResizeNearestNeighborOptionsT>(Code::RESIZE_NEAREST_NEIGHBOR, op, same);
    return y ? *y : Gathered();
  }
  Written operator()(const ResizeBilinear& op) const {
    const auto same = [](const ResizeAxis& own, Coordinates mode, int64_t from, int64_t to) {
      const auto position = [&](const ResizeAxis& axis, int64_t i) {
        const Neighbours around = axis.Around(i, from, to);
        return static_cast<double>(around.first) + around.fraction;
      };
      return std::ranges::all_of(std::views::iota(int64_t{0}, to), [&](int64_t i) {
        return std::abs(position(own, i) - position({mode}, i)) < 0.5 / kBilinearOne;
      });
    };
    const auto y = Resized<tflite::ResizeBilinearOptionsT>(Code::RESIZE_BILINEAR, op, same);
    if (!y)
      return Unsupported(
          "TFLite's bilinear resize scales by the ratio of the sizes; give the source model's "
          "sizes, not a scale");
    return OnOwnGrid(*y);
  }
  Written operator()(const Softmax& /*op*/) const {
    const Form form{output.shape, output.grid ? std::optional(kUnitGrid) : std::nullopt};
    return OnOwnGrid(out.Emit(Code::SOFTMAX, {x()}, form, tflite::SoftmaxOptionsT{.beta = 1}));
  }
  Written operator()(const Convert& /*op*/) const { return OnOwnGrid(x()); }

  Written operator()(const Reduce& op) const {
    const std::vector operands{x(), out.List(op.axes)};
    const tflite::ReducerOptionsT options{.keep_dims = op.keep_dims};
    if (op.function == ReduceFunction::kSum)
      return out.Clamp(out.Emit(Code::SUM, operands, output, options), {});
    const Code code = op.function == ReduceFunction::kMin ? Code::REDUCE_MIN : Code::REDUCE_MAX;
    return OnOwnGrid(out.Emit(code, operands, LikeInput(output.shape), options));
  }
  // WriteFloat has taken these.
  template <typename FloatOp>
    requires(FloatOp::kTraits.quant_rule == QuantRule::kFloat ||
             std::is_base_of_v<Counting, FloatOp>)
  Written operator()(const FloatOp& /*op*/) const {
    std::abort();
  }
};

}  // namespace

Result<Tensor> WriteOperator(const Graph& graph, const Node& node,
                             const std::vector<Tensor>& inputs, ModelWriter& writer) {
  if (NeedsFloatWriter(graph, node)) return WriteFloat(graph, node, inputs, writer);
  const Value& output = graph.values[node.output];
  return std::visit(OperatorWriter{{graph, node, inputs, FormOf(output), writer}}, node.op);
}

}  // namespace tare::exporting::to_tflite
