#include "models/tflite/write_table.h"

#include <array>
#include <optional>
#include <vector>

#include "models/exporting/activation.h"
#include "models/exporting/lower.h"

namespace tare::exporting::to_tflite {
namespace {

// In the order of Function, from kAdd on. TFLite has no operator on floats where this says CUSTOM.
constexpr auto kFunctions =
    std::to_array<Code>({Code::ADD,      Code::SUB,    Code::MUL,    Code::DIV,    Code::MINIMUM,
                         Code::MAXIMUM,  Code::POW,    Code::ABS,    Code::CEIL,   Code::COS,
                         Code::CUSTOM,   Code::EXP,    Code::FLOOR,  Code::LOG,    Code::ROUND,
                         Code::LOGISTIC, Code::SIGN,   Code::SIN,    Code::CUSTOM, Code::SQRT,
                         Code::TANH,     Code::CUSTOM, Code::CUSTOM, Code::CUSTOM, Code::CUSTOM});
constexpr auto kFirstFunction = static_cast<size_t>(Function::kAdd);
static_assert(!IsKnown(static_cast<Function>(kFirstFunction + kFunctions.size())));

Result<Tensor> SpellOut(const Expression& function, const Tensor& x, ModelWriter& out) {
  std::vector<Tensor> results;
  for (const Term& term : function.terms()) {
    if (OperandCount(term.function) == 0) {
      results.push_back(term.function == Function::kInput ? x : out.Scalar(x, term.constant));
      continue;
    }
    const Code code = kFunctions.at(static_cast<size_t>(term.function) - kFirstFunction);
    if (code == Code::CUSTOM)
      return Unsupported(
          "TFLite has no erf or softplus in float, and Tare writes no comparison for it; leave "
          "this layer in int8, or export to ONNX");
    std::vector operands{results[term.a], results[term.b]};
    operands.resize(OperandCount(term.function));
    results.push_back(
        out.Emit(code, operands, operands[0].shape.empty() ? operands.back() : operands[0]));
  }
  return results.back();
}

// Exact, but few NPUs take it.
Tensor LookUp(const Tensor& x, const Value& entries, const Form& output, ModelWriter& out) {
  const Tensor codes = out.Cast(x, Type::INT32);
  const Tensor positions =
      out.Emit(Code::ADD, {codes, out.Constant({}, Ints{-INT8_MIN})}, codes, tflite::AddOptionsT());
  return out.Emit(Code::GATHER,
                  {out.Constant({entries.shape, output.grid}, *entries.constant), positions},
                  output, tflite::GatherOptionsT());
}

// Empty if no operator computes it well.
std::optional<Tensor> Activate(const Activation& activation, const Tensor& x, const Form& output,
                               ModelWriter& out) {
  // These two have grids of their own, which may be too coarse.
  const auto via = [&](Code code, const AffineParams& grid) -> std::optional<Tensor> {
    if (grid.scale > 4 * output.grid->scale) return std::nullopt;
    return out.Requantize(out.Emit(code, {x}, {x.shape, grid}), output.grid);
  };
  switch (activation.kind) {
    case ActivationKind::kElu:
      return out.Emit(Code::ELU, {x}, output);
    case ActivationKind::kGelu:
    case ActivationKind::kGeluByTanh:
      return out.Emit(
          Code::GELU, {x}, output,
          tflite::GeluOptionsT{.approximate = activation.kind != ActivationKind::kGelu});
    case ActivationKind::kHardSwish:
      // LiteRT refuses such scales.
      if (x.grid->scale >= 127 * output.grid->scale) return std::nullopt;
      return out.Emit(Code::HARD_SWISH, {x}, output);
    case ActivationKind::kLeakyRelu:
      return out.Emit(Code::LEAKY_RELU, {x}, output,
                      tflite::LeakyReluOptionsT{.alpha = activation.slope});
    case ActivationKind::kSigmoid:
      return via(Code::LOGISTIC, kUnitGrid);
    case ActivationKind::kTanh:
      return via(Code::TANH, {1.0f / 128, 0});
    default:
      return std::nullopt;
  }
}

}  // namespace

Result<Tensor> WriteTable(const Expression& function, const Tensor& x, const Value* entries,
                          const Form& output, ModelWriter& out) {
  if (!output.grid) return SpellOut(function, x, out);
  if (const std::optional<Bounds> clamp = function.AsClamp())
    return out.Clamp(out.Requantize(x, output.grid), *clamp);
  // A sigmoid that lowering made has no entries, and over a tiny range it would pass for a line.
  const Activation activation = entries == nullptr ? Activation{ActivationKind::kSigmoid}
                                                   : Recognize(function, *x.grid, *output.grid);
  if (const std::optional<Tensor> y = Activate(activation, x, output, out))
    return out.Clamp(*y, {});
  return LookUp(x, *entries, output, out);
}

}  // namespace tare::exporting::to_tflite
