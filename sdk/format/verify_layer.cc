#include "sdk/format/verify_layer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "sdk/arith/function.h"
#include "sdk/arith/limits.h"
#include "sdk/arith/requantize.h"
#include "sdk/format/weight_summary.h"

namespace tare::format {
namespace {

Status Require(bool holds, const char* otherwise) {
  return holds ? Status() : InvalidModel(otherwise);
}

Status Unknown(const char* what, int number) {
  return Unsupported(std::string(what) + ", number " + std::to_string(number) +
                     ", is unknown; update Tare");
}

bool IsConstant(const schema::Tensor& tensor, schema::ElementType type, size_t rank) {
  return tensor.buffer().has_value() && tensor.type() == type && tensor.shape()->size() == rank;
}

bool HoldsReals(const schema::Tensor& tensor) {
  return IsActivation(tensor) && !HoldsIntegers(tensor);
}

bool IsPlain(const schema::Tensor& tensor, schema::ElementType type) {
  return tensor.type() == type && !HasScales(tensor);
}

Status VerifyInputCount(const Layer& layer, uint32_t count) {
  if (layer.input_count() == count) return {};
  return InvalidModel("it has " + std::to_string(layer.input_count()) + " inputs, but takes " +
                      std::to_string(count));
}

Status VerifyOperands(const Layer& layer, uint32_t activations, uint32_t constants = 0) {
  TARE_RETURN_IF_ERROR(VerifyInputCount(layer, activations + constants));
  bool alike = HoldsReals(layer.output());
  for (uint32_t i = 0; i < activations; ++i) {
    alike = alike && HoldsReals(layer.input(i)) && IsFloat(layer.input(i)) == layer.is_float();
  }
  return Require(alike, "its inputs and its output are neither all int8 nor all float");
}

// The inputs from `first` on have one type, and are not quantized.
Status VerifyPlain(const Layer& layer, uint32_t count, schema::ElementType type,
                   uint32_t first = 0) {
  TARE_RETURN_IF_ERROR(VerifyInputCount(layer, count));
  bool alike = !HasScales(layer.output());
  for (uint32_t i = first; i < count; ++i) alike = alike && IsPlain(layer.input(i), type);
  return Require(alike, "its tensors are quantized, or differ in type");
}

Status VerifySharedGrid(const Layer& layer, uint32_t inputs = 1) {
  TARE_RETURN_IF_ERROR(VerifyOperands(layer, inputs));
  if (layer.is_float()) return {};
  for (uint32_t i = 0; i < inputs; ++i) {
    TARE_RETURN_IF_ERROR(Require(layer.input_grid(i) == layer.output_grid(),
                                 "its inputs and its output differ in scale, zero point or width"));
  }
  return {};
}

Status VerifyMoves(const Layer& layer, uint32_t inputs = 1) {
  return layer.holds_integers() ? VerifyPlain(layer, inputs, layer.output().type())
                                : VerifySharedGrid(layer, inputs);
}

Status VerifyIndices(const Layer& layer) {
  TARE_RETURN_IF_ERROR(VerifyInputCount(layer, 2));
  return Require(HoldsIntegers(layer.input(0)), "its indices are no integers");
}

Status VerifyRatio(float ratio, const RatioLimits& limits) {
  if (limits.Contains(ratio)) return {};
  const bool high = ratio >= limits.max;
  return InvalidModel(
      std::string("its scales are further apart than the kernel allows: their ratio is ") +
      (high ? "not " : "") + "below 2^" +
      std::to_string(std::ilogb(high ? limits.max : limits.min)));
}

Status VerifyBounds(const schema::Bounds* bounds) {
  return Require(BoundsOf(bounds).min <= BoundsOf(bounds).max, "its bounds are empty");
}

Status VerifyWindow(const schema::Window& stored) {
  const Window2d window = WindowOf(stored);
  for (const WindowAxis& axis : {window.height, window.width}) {
    TARE_RETURN_IF_ERROR(Require(
        axis.IsValid() && std::max<int64_t>({axis.Extent(), axis.stride, axis.dilation,
                                             axis.pad_before, axis.pad_after}) <= kMaxWindowExtent,
        "its window is empty or too large"));
  }
  return Require(int64_t{window.height.size} * window.width.size <= kMaxMeanCount,
                 "its window is too large");
}

Status VerifyChannel(std::span<const int8_t> weights, int32_t bias, float multiplier) {
  TARE_RETURN_IF_ERROR(VerifyRatio(multiplier, kWeightedLimits));
  const auto [magnitude, lowest] = Summarize(weights);
  TARE_RETURN_IF_ERROR(Require(lowest >= -kMaxWeight, "a weight is -128"));
  const int64_t worst = magnitude * kMaxCentered + std::abs(int64_t{bias});
  return Require(
      worst <= INT32_MAX && static_cast<double>(worst) * multiplier <= kMaxScaledAccumulator,
      "its accumulator can overflow");
}

Status VerifySymmetric(const schema::Tensor& weights) {
  // At 8 bits, a code less its zero point could leave [-127, 127].
  return Require(weights.zero_point() == 0 && !weights.full_range() &&
                     (weights.bits() < 8 || weights.zero_points() == nullptr),
                 "its weights are not symmetric in [-127, 127]");
}

Status VerifyIntegerWeights(const Layer& layer) {
  TARE_RETURN_IF_ERROR(VerifySymmetric(layer.input(Layer::kWeights)));
  std::vector<int8_t> storage;
  const auto weights = layer.CenteredWeights(storage);
  const auto bias = layer.constant<int32_t>(Layer::kBias);
  const std::vector<float> multipliers = layer.Multipliers();
  const size_t depth = weights.size() / bias.size();
  for (size_t c = 0; c < bias.size(); ++c) {
    TARE_RETURN_IF_ERROR(VerifyChannel(weights.subspan(c * depth, depth), bias[c], multipliers[c]));
  }
  return {};
}

bool HasScaleForEachRow(const schema::Tensor& weights) {
  return std::cmp_equal(SpanOf(weights.scales()).size(), weights.shape()->Get(0));
}

Status VerifyHybrid(const Layer& layer, const schema::FullyConnected& op) {
  using enum schema::ElementType;
  TARE_RETURN_IF_ERROR(VerifyBounds(op.bounds()));
  const schema::Tensor& x = layer.input(0);
  const schema::Tensor& weights = layer.input(Layer::kWeights);
  const schema::Tensor& bias = layer.input(Layer::kBias);
  const schema::Dynamic* dynamic = op.dynamic();
  const bool per_row =
      dynamic != nullptr && dynamic->mode() == schema::DynamicMode::PerRow && dynamic->bits() == 8;
  TARE_RETURN_IF_ERROR(Require(HoldsReals(x) && (IsFloat(x) ? per_row : dynamic == nullptr),
                               "its input is neither int8 nor quantized by rows"));
  TARE_RETURN_IF_ERROR(
      Require(IsConstant(weights, Int8, 2) && IsConstant(bias, Float32, 1) &&
                  HasScaleForEachRow(weights) && bias.shape()->Get(0) == weights.shape()->Get(0),
              "it lacks weights, a scale and a float bias for each output channel"));
  TARE_RETURN_IF_ERROR(VerifySymmetric(weights));
  TARE_RETURN_IF_ERROR(
      Require(weights.shape()->Get(1) <= kMaxHybridDepth, "its accumulator can overflow"));
  if (weights.bits() < 8) return {};
  const auto codes = layer.constant<int8_t>(Layer::kWeights);
  return Require(std::memchr(codes.data(), INT8_MIN, codes.size()) == nullptr, "a weight is -128");
}

// For an operator that has no quantized form.
Status VerifyFloat(const Layer& layer, uint32_t activations) {
  TARE_RETURN_IF_ERROR(VerifyOperands(layer, activations));
  return Require(layer.is_float(), "it has no quantized form");
}

Status VerifyCounting(const Layer& layer) {
  TARE_RETURN_IF_ERROR(VerifyInputCount(layer, 1));
  return Require(
      IsActivation(layer.input(0)) && IsPlain(layer.output(), schema::ElementType::Int64),
      "its input is no activation, or its output is not int64");
}

Status VerifyWeighted(const Layer& layer, size_t weights_rank, const schema::Bounds* bounds) {
  using enum schema::ElementType;
  TARE_RETURN_IF_ERROR(VerifyOperands(layer, 1, 2));
  TARE_RETURN_IF_ERROR(VerifyBounds(bounds));
  const schema::Tensor& weights = layer.input(Layer::kWeights);
  const schema::Tensor& bias = layer.input(Layer::kBias);
  const bool real = layer.is_float();
  TARE_RETURN_IF_ERROR(Require(IsConstant(weights, real ? Float32 : Int8, weights_rank) &&
                                   IsConstant(bias, real ? Float32 : Int32, 1),
                               "its weights or its bias are no constant of the right type"));
  const int32_t channels = weights.shape()->Get(0);
  const bool scales_fit = HasScales(weights) ? HasScaleForEachRow(weights) : real;
  TARE_RETURN_IF_ERROR(Require(scales_fit && bias.shape()->Get(0) == channels,
                               "it lacks a scale or a bias for each output channel"));
  return real ? Status() : VerifyIntegerWeights(layer);
}

Status VerifyTable(const Layer& layer, schema::ElementType type) {
  TARE_RETURN_IF_ERROR(VerifyOperands(layer, 1, 1));
  const schema::Tensor& table = layer.input(Layer::kTable);
  return Require(IsConstant(table, type, 1) && !HasScales(table) && table.shape()->Get(0) == 256,
                 "its table is no constant of 256 entries");
}

Status VerifyExpression(const schema::Lookup& op) {
  const auto& terms = *op.expression();
  if (terms.size() < 1 || terms.size() > kMaxTerms) {
    return InvalidModel("its expression has " + std::to_string(terms.size()) +
                        " terms, but may have 1 to " + std::to_string(kMaxTerms));
  }
  for (uint32_t i = 0; i < terms.size(); ++i) {
    const schema::Term& term = *terms.Get(i);
    const bool has_operands = OperandCount(static_cast<Function>(term.function())) > 0;
    TARE_RETURN_IF_ERROR(Require(!has_operands || std::max(term.a(), term.b()) < i,
                                 "its expression reads a term that is not yet computed"));
  }
  return {};
}

Status VerifyBinary(const Layer& layer, const schema::Bounds* bounds) {
  TARE_RETURN_IF_ERROR(VerifyOperands(layer, 2));
  return VerifyBounds(bounds);
}

Status VerifyAdd(const Layer& layer, const schema::Bounds* bounds) {
  TARE_RETURN_IF_ERROR(VerifyBinary(layer, bounds));
  if (layer.is_float()) return {};
  const float output_scale = layer.output_grid().scale;
  TARE_RETURN_IF_ERROR(VerifyRatio(layer.input_grid(0).scale / output_scale, kAddLimits));
  return VerifyRatio(layer.input_grid(1).scale / output_scale, kAddLimits);
}

Status VerifyMean(const Layer& layer) {
  TARE_RETURN_IF_ERROR(VerifyOperands(layer, 1));
  if (layer.is_float()) return {};
  return VerifyRatio(layer.input_grid().scale / layer.output_grid().scale, kMeanLimits);
}

Status VerifySampling(const schema::Sampling& sampling) {
  const auto is_valid = [](const schema::ResizeAxis& axis) {
    return axis.scale() == 0 || (axis.scale() > 0 && std::isnormal(axis.scale()));
  };
  return Require(is_valid(sampling.rows()) && is_valid(sampling.columns()),
                 "its scale is neither 0 nor a positive number");
}

bool HasFixedOrder(const schema::Node& node) {
  using enum schema::Op;
  if (const schema::Lookup* table = node.op_as_Lookup()) {
    return std::all_of(table->expression()->begin(), table->expression()->end(),
                       [](const schema::Term* term) {
                         return IsPortable(static_cast<Function>(term->function()));
                       });
  }
  if (const schema::Mean* mean = node.op_as_Mean()) return mean->axes()->size() == 1;
  if (const schema::Reduce* reduce = node.op_as_Reduce()) {
    return reduce->axes()->size() == 1 || reduce->function() != schema::ReduceFunction::Sum;
  }
  if (const schema::Pairwise* pairwise = node.op_as_Pairwise()) {
    return IsPortable(static_cast<Function>(pairwise->function()));
  }
  constexpr std::array kOthers = {Add,   Subtract, Multiply, Minimum, Maximum,
                                  PRelu, Softmax,  Concat,   Scan};
  return std::ranges::find(kOthers, node.op_type()) != kOthers.end();
}

template <typename Enum>
Status VerifyIsKnown(const char* what, Enum value) {
  return value <= Enum::MAX ? Status() : Unknown(what, static_cast<int>(value));
}

Status VerifyIsKnown(const schema::Sampling& sampling) {
  return VerifyIsKnown("its coordinate mode",
                       std::max(sampling.rows().coordinates(), sampling.columns().coordinates()));
}

struct LayerVerifier {
  const Layer& layer;

  Status operator()(const schema::Conv& op) const {
    TARE_RETURN_IF_ERROR(VerifyWeighted(layer, 4, op.bounds()));
    TARE_RETURN_IF_ERROR(VerifyWindow(*op.window()));
    const auto weights = SpanOf(layer.input(Layer::kWeights).shape());
    return Require(op.groups() >= 1 && weights[0] % op.groups() == 0 &&
                       weights[1] == op.window()->height().size() &&
                       weights[2] == op.window()->width().size(),
                   "its weights do not fit its window and groups");
  }
  Status operator()(const schema::FullyConnected& op) const {
    TARE_RETURN_IF_ERROR(VerifyInputCount(layer, 3));
    if (layer.is_hybrid()) return VerifyHybrid(layer, op);
    // That leaves a layer that is only simulated.
    TARE_RETURN_IF_ERROR(Require(
        op.dynamic() == nullptr || (layer.is_float() && HasScales(layer.input(Layer::kWeights)) &&
                                    op.dynamic()->bits() >= 2 && op.dynamic()->bits() <= 16),
        "it cannot be dynamic"));
    return VerifyWeighted(layer, 2, op.bounds());
  }
  Status operator()(const schema::ChannelAffine& op) const {
    TARE_RETURN_IF_ERROR(VerifyWeighted(layer, 2, op.bounds()));
    return Require(layer.input(Layer::kWeights).shape()->Get(1) == 1,
                   "it has more than one weight to a channel");
  }
  Status operator()(const schema::Add& op) const { return VerifyAdd(layer, op.bounds()); }
  Status operator()(const schema::Subtract& op) const { return VerifyAdd(layer, op.bounds()); }
  Status operator()(const schema::Multiply& op) const {
    TARE_RETURN_IF_ERROR(VerifyBinary(layer, op.bounds()));
    if (layer.is_float()) return {};
    return VerifyRatio(ProductMultiplier(layer.input_grid(0).scale, layer.input_grid(1).scale,
                                         layer.output_grid().scale),
                       kMultiplyLimits);
  }
  Status operator()(const schema::Lookup& op) const {
    TARE_RETURN_IF_ERROR(VerifyExpression(op));
    if (layer.is_float()) return VerifyOperands(layer, 1);
    TARE_RETURN_IF_ERROR(VerifyTable(layer, schema::ElementType::Int8));
    const auto [lowest, highest] = std::ranges::minmax(layer.constant<int8_t>(Layer::kTable));
    return Require(lowest >= layer.output_grid().min && highest <= layer.output_grid().max,
                   "its table has a code that is too wide for its output");
  }
  Status operator()(const schema::MaxPool& op) const {
    TARE_RETURN_IF_ERROR(VerifySharedGrid(layer));
    return VerifyWindow(*op.window());
  }
  Status operator()(const schema::AveragePool& op) const {
    TARE_RETURN_IF_ERROR(VerifyMean(layer));
    return VerifyWindow(*op.window());
  }
  Status operator()(const schema::Mean& /*op*/) const { return VerifyMean(layer); }
  Status operator()(const schema::Concat& /*op*/) const {
    return VerifyMoves(layer, std::max(layer.input_count(), 1U));
  }
  Status operator()(const schema::Pad& op) const {
    TARE_RETURN_IF_ERROR(Require(!std::isnan(op.value()), "it pads with NaN"));
    return VerifyMoves(layer);
  }
  Status operator()(const schema::Reshape& /*op*/) const { return VerifyMoves(layer); }
  Status operator()(const schema::Transpose& /*op*/) const { return VerifyMoves(layer); }
  Status operator()(const schema::Softmax& /*op*/) const {
    if (layer.is_float()) return VerifyOperands(layer, 1);
    TARE_RETURN_IF_ERROR(VerifyTable(layer, schema::ElementType::Int32));
    const auto table = layer.constant<int32_t>(Layer::kTable);
    const auto [lowest, highest] = std::ranges::minmax(table);
    return Require(table[0] == kSoftmaxOne && highest == kSoftmaxOne && lowest >= 0,
                   "its table holds no exponentials");
  }
  Status operator()(const schema::Convert& /*op*/) const {
    TARE_RETURN_IF_ERROR(VerifyInputCount(layer, 1));
    return Require(HoldsReals(layer.input(0)) && HoldsReals(layer.output()) &&
                       HasScales(layer.input(0)) != HasScales(layer.output()),
                   "it neither quantizes nor dequantizes");
  }
  // Minimum, maximum and PRelu take any scales.
  Status operator()(const AnyOf<schema::Minimum, schema::Maximum, schema::PRelu> auto& op) const {
    return VerifyBinary(layer, op.bounds());
  }
  Status operator()(const schema::Slice& op) const {
    for (const schema::SliceAxis* axis : *op.axes()) {
      TARE_RETURN_IF_ERROR(Require(axis->step() != 0, "its step is 0"));
    }
    return VerifyMoves(layer);
  }
  Status operator()(const schema::ResizeNearest& op) const {
    TARE_RETURN_IF_ERROR(VerifyMoves(layer));
    return VerifySampling(*op.sampling());
  }
  Status operator()(const schema::ResizeBilinear& op) const {
    TARE_RETURN_IF_ERROR(VerifyMean(layer));
    return VerifySampling(*op.sampling());
  }
  Status operator()(const schema::ArgMax& /*op*/) const { return VerifyCounting(layer); }
  Status operator()(const schema::Positions& /*op*/) const { return VerifyCounting(layer); }
  Status operator()(const schema::AxisSize& /*op*/) const { return VerifyCounting(layer); }
  Status operator()(const schema::Pairwise& op) const {
    TARE_RETURN_IF_ERROR(VerifyFloat(layer, 2));
    TARE_RETURN_IF_ERROR(VerifyBounds(op.bounds()));
    return Require(OperandCount(static_cast<Function>(op.function())) == 2,
                   "its function does not take two operands");
  }
  Status operator()(const schema::MatMul& /*op*/) const { return VerifyFloat(layer, 2); }
  Status operator()(const schema::Gather& /*op*/) const {
    TARE_RETURN_IF_ERROR(VerifyIndices(layer));
    return VerifyPlain(layer, 2, layer.output().type(), /*first=*/1);
  }
  Status operator()(const schema::Normalize& op) const {
    TARE_RETURN_IF_ERROR(VerifyFloat(layer, 1));
    return Require(op.epsilon() >= 0, "its epsilon is negative");
  }
  Status operator()(const schema::Embedding& /*op*/) const {
    TARE_RETURN_IF_ERROR(VerifyIndices(layer));
    TARE_RETURN_IF_ERROR(
        Require(IsPlain(layer.output(), schema::ElementType::Float32), "its output is not float"));
    const schema::Tensor& weights = layer.input(Layer::kWeights);
    return Require(IsConstant(weights, weights.type(), 2) && weights.zero_point() == 0 &&
                       (HasScales(weights) ? HasScaleForEachRow(weights) : IsFloat(weights)),
                   "its weights are no matrix of floats, or of codes with a scale for each row");
  }

  Status operator()(const schema::Reduce& /*op*/) const {
    return layer.holds_integers() ? VerifyPlain(layer, 1, layer.output().type())
                                  : VerifyMean(layer);
  }
  Status operator()(const schema::Cast& /*op*/) const {
    TARE_RETURN_IF_ERROR(VerifyInputCount(layer, 1));
    return VerifyPlain(layer, 1, layer.input(0).type());
  }
  Status operator()(const schema::IntegerArithmetic& /*op*/) const {
    TARE_RETURN_IF_ERROR(Require(layer.holds_integers(), "its output holds no integers"));
    return VerifyPlain(layer, 2, layer.output().type());
  }
  Status operator()(const schema::Compare& op) const {
    TARE_RETURN_IF_ERROR(VerifyInputCount(layer, 2));
    TARE_RETURN_IF_ERROR(VerifyPlain(layer, 2, layer.input(0).type()));
    return Require(IsComparison(static_cast<Function>(op.function())) &&
                       layer.output().type() == schema::ElementType::Bool,
                   "its function is no comparison, or its output is not boolean");
  }
  Status operator()(const schema::Select& /*op*/) const {
    TARE_RETURN_IF_ERROR(VerifyPlain(layer, 3, layer.output().type(), /*first=*/1));
    return Require(layer.input(0).type() == schema::ElementType::Bool,
                   "its condition is not boolean");
  }
  Status operator()(const schema::Scan& /*op*/) const {
    return VerifyPlain(layer, 1, layer.output().type());
  }
};

}  // namespace

bool IsActivation(const schema::Tensor& tensor) { return SpanOf(tensor.scales()).size() <= 1; }

Status VerifyIsKnown(const schema::Node& node) {
  const schema::Op type = node.op_type();
  if (type == schema::Op::NONE) return InvalidModel("it has no operator");
  TARE_RETURN_IF_ERROR(VerifyIsKnown("its operator", type));
  TARE_RETURN_IF_ERROR(VerifyIsKnown("its origin", node.origin()));
  if (const schema::Pad* pad = node.op_as_Pad()) return VerifyIsKnown("its mode", pad->mode());
  if (const auto* reduce = node.op_as_Reduce())
    return VerifyIsKnown("its function", reduce->function());
  if (const auto* arithmetic = node.op_as_IntegerArithmetic())
    return VerifyIsKnown("its function", arithmetic->function());
  if (const auto* resize = node.op_as_ResizeBilinear()) return VerifyIsKnown(*resize->sampling());
  if (const auto* resize = node.op_as_ResizeNearest()) {
    TARE_RETURN_IF_ERROR(VerifyIsKnown(*resize->sampling()));
    return VerifyIsKnown("its rounding", resize->rule());
  }
  if (const auto* product = node.op_as_FullyConnected(); product && product->dynamic()) {
    return VerifyIsKnown("its dynamic mode", product->dynamic()->mode());
  }
  if (const auto* pairwise = node.op_as_Pairwise();
      pairwise && !IsKnown(static_cast<Function>(pairwise->function()))) {
    return Unknown("its function", pairwise->function());
  }
  if (const schema::Lookup* table = node.op_as_Lookup()) {
    for (const schema::Term* term : *table->expression()) {
      if (!IsKnown(static_cast<Function>(term->function()))) {
        return Unknown("a function of its table", term->function());
      }
    }
  }
  return {};
}

Status VerifyLayer(const Layer& layer) {
  TARE_RETURN_IF_ERROR(
      Require(!layer.node().fixed_order() || (layer.is_float() && HasFixedOrder(layer.node())),
              "it has no float formula of fixed order"));
  const schema::Origin origin = layer.node().origin();
  const schema::Op added =
      origin == schema::Origin::PrivateCopy ? schema::Op::Lookup : schema::Op::ChannelAffine;
  TARE_RETURN_IF_ERROR(
      Require(origin == schema::Origin::SourceModel || layer.node().op_type() == added,
              "its origin does not fit its operator"));
  return layer.Visit(LayerVerifier{layer});
}

}  // namespace tare::format
