// The operators of quantized models. They become float layers, with tables that round where the
// source did.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "models/importing/rounding.h"
#include "models/onnx/element_types.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

// Positions of a scale and a zero point among a node's inputs, and the axis that they are for.
struct Parameters {
  size_t scale;
  int32_t axis = 0;
  int64_t block_size = 0;
};

// Input `index` in a shape that broadcasts with `x`.
Symbol Spread(const OnnxNode& node, size_t index, const Parameters& where, const Symbol& x) {
  const Symbol numbers = node.Has(index) ? node.In(index).Floats() : Symbol::Zeros(node, {});
  if (ElementCount(numbers.shape()) == 1) return numbers.Reshaped({});
  if (where.block_size > 0)
    return numbers.Gathered(where.axis,
                            Symbol::Count(node, x.size(where.axis)) / Dim(where.block_size));
  Shape shape(std::max(x.rank() - where.axis, 1), 1);
  shape[0] = -1;
  return numbers.Reshaped(shape);
}

// Empty unless one scale and one zero point are there for all entries.
std::optional<AffineParams> GridOf(const OnnxNode& node, size_t scale, ElementType type) {
  const Result<float> step = node.Scalar(scale, 1);
  const Result<float> zero_point = node.Scalar(scale + 1, 0);
  if (!step.ok() || !zero_point.ok() || !(std::abs(*zero_point) < 256) ||
      HighestOf(type) - LowestOf(type) != 255)
    return std::nullopt;
  // The same numbers, with signed codes.
  return AffineParams{*step,
                      static_cast<int32_t>(*zero_point) - (type == ElementType::kUint8 ? 128 : 0)};
}

Symbol Dequantize(const OnnxNode& node, size_t input, const Parameters& where) {
  const Tensor& codes = node.input(input);
  const auto rounded = node.target->rounded.find(codes.value);
  if (!codes.literal && rounded != node.target->rounded.end() &&
      rounded->second.second == GridOf(node, where.scale, codes.type)) {
    return {node, EmitRounding(node, rounded->second.first, rounded->second.second)};
  }
  const Symbol x = node.In(input).Floats();
  const Symbol y =
      (x - Spread(node, where.scale + 1, where, x)) * Spread(node, where.scale, where, x);
  return y.Then([&](Tensor real) {
    real.name = input == 0 ? node.output_name : codes.name;
    if (const auto scales = node.Floats(where.scale); scales.ok() && real.literal)
      node.target->graph.source_scales[real.name] = *scales;
    return real;
  });
}

Result<Tensor> Quantize(OnnxNode& node, const Symbol& real, const Parameters& where) {
  const int64_t stated = node.attributes.Int("output_dtype", 0);
  const std::optional<ElementType> type = ToElementType(stated);
  if (!type || HighestOf(*type) > INT16_MAX || type == ElementType::kFloat32)
    return Unsupported("its codes must be int8, uint8 or int16");
  const Symbol x = real.Floats();
  const Symbol steps = Quotient(x, Spread(node, where.scale, where, x)).Map(Function::kRound);
  const Symbol codes = (steps + Spread(node, where.scale + 1, where, x))
                           .Map(Clamp(Expression(), {static_cast<float>(LowestOf(*type)),
                                                     static_cast<float>(HighestOf(*type))}));
  TARE_ASSIGN_OR_RETURN(Tensor floats, codes.result());
  // Weights have too many entries for a literal of integers.
  if (node.attributes.Flag("is_dequantized") && floats.literal) return floats;
  TARE_ASSIGN_OR_RETURN(Tensor y, codes.To(*type).result());
  if (const auto grid = GridOf(node, where.scale, *type); grid && !y.literal)
    node.target->rounded.insert_or_assign(y.value, std::pair(*x.result(), *grid));
  return y;
}

Result<Parameters> ReadParameters(OnnxNode& node) {
  for (const char* name : {"precision", "saturate"}) node.attributes.Ignore(name);
  const bool has_axis = ElementCount(node.input(1).shape) != 1;
  node.attributes.Ignore("axis");
  TARE_ASSIGN_OR_RETURN(const int32_t axis, has_axis ? node.Axis(1) : 0);
  return Parameters{1, axis, node.attributes.Int("block_size", 0)};
}

Result<Tensor> ImportQuantize(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Parameters where, ReadParameters(node));
  return Quantize(node, node.In(0), where);
}

Result<Tensor> ImportDequantize(OnnxNode& node) {
  node.attributes.Ignore("output_dtype");
  TARE_ASSIGN_OR_RETURN(const Parameters where, ReadParameters(node));
  return Dequantize(node, 0, where).result();
}

Result<Tensor> ImportQLinearConv(OnnxNode& node) {
  std::vector<Symbol> inputs = {Dequantize(node, 0, {1}), Dequantize(node, 3, {4})};
  if (node.Has(8)) inputs.push_back(node.In(8).Floats() * (node.In(1) * node.In(4)));
  return Quantize(node, ImportAs(node, "Conv", inputs), {6});
}

Result<Tensor> ImportQLinearMatMul(OnnxNode& node) {
  return Quantize(node,
                  Product(Dequantize(node, 0, {1, node.input(0).rank() - 2}),
                          Dequantize(node, 3, {4, node.input(3).rank() - 1})),
                  {6});
}

// Inputs: two tensors of codes, and their zero points. The sums are made in float32.
Symbol Centred(const OnnxNode& node, size_t input, int32_t axis) {
  const Symbol codes = node.In(input).Floats();
  return (codes - Spread(node, input + 2, {0, axis}, codes)).Then([&](Tensor centred) {
    centred.name = node.input(input).name;
    return centred;
  });
}

Result<Tensor> ImportConvInteger(OnnxNode& node) {
  return ImportAs(node, "Conv", {Centred(node, 0, 1), Centred(node, 1, 0)})
      .Map(Function::kRound)
      .To(ElementType::kInt32)
      .result();
}

Result<Tensor> ImportMatMulInteger(OnnxNode& node) {
  return Product(Centred(node, 0, node.input(0).rank() - 2),
                 Centred(node, 1, node.input(1).rank() - 1))
      .Map(Function::kRound)
      .To(ElementType::kInt32)
      .result();
}

Result<Tensor> ImportDynamicQuantize(OnnxNode& node) {
  node.stays_float = true;
  const Symbol all = node.In(0).Reshaped({-1});
  const Symbol lowest = Min(all.Reduced(Statistic::kMin, {0}, /*keep_dims=*/false), 0);
  const Symbol range = Max(all.Reduced(Statistic::kMax, {0}, /*keep_dims=*/false), 0) - lowest;
  const Symbol scale = Where(Equal(range, 0), 1, range / 255);
  const Symbol zero_point = (lowest * -1 / scale).Map(Function::kRound);
  const Symbol codes =
      ((node.In(0) / scale).Map(Function::kRound) + zero_point).Map(Clamp(Expression(), {0, 255}));
  return node.Share(
      ResultsOf({codes.To(ElementType::kUint8), scale, zero_point.To(ElementType::kUint8)}));
}

constexpr auto kQuantizedOperators = std::to_array<Operator>({
    {"ConvInteger", ImportConvInteger, Variable::kAllButSecond},
    {"DequantizeLinear", ImportDequantize, Variable::kAll, /*splits=*/false, 2},
    {"DynamicQuantizeLinear", ImportDynamicQuantize, Variable::kFirst, /*splits=*/true},
    {"MatMulInteger", ImportMatMulInteger, Variable::kAll},
    {"QLinearConv", ImportQLinearConv},
    {"QLinearMatMul", ImportQLinearMatMul, Variable::kAll},
    {"QuantizeLinear", ImportQuantize, Variable::kAll, /*splits=*/false, 2},
});

}  // namespace

std::span<const Operator> QuantizedOperators() { return kQuantizedOperators; }

}  // namespace tare::importing::from_onnx
