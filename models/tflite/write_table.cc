#include "models/tflite/write_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "models/exporting/activation.h"
#include "models/exporting/lower.h"

namespace tare::exporting::to_tflite {
namespace {

// In the order of Function, from kAdd on. TFLite has no operator on floats where this says CUSTOM.
constexpr auto kFunctions = std::to_array<Code>(
    {Code::ADD,      Code::SUB,   Code::MUL,   Code::DIV,        Code::MINIMUM,
     Code::MAXIMUM,  Code::POW,   Code::ABS,   Code::CEIL,       Code::COS,
     Code::CUSTOM,   Code::EXP,   Code::FLOOR, Code::LOG,        Code::ROUND,
     Code::LOGISTIC, Code::SIGN,  Code::SIN,   Code::CUSTOM,     Code::SQRT,
     Code::TANH,     Code::EQUAL, Code::LESS,  Code::LESS_EQUAL, Code::SELECT_V2});
constexpr auto kFirstFunction = static_cast<size_t>(Function::kAdd);
static_assert(!IsKnown(static_cast<Function>(kFirstFunction + kFunctions.size())));

// Abramowitz and Stegun's formula 7.1.26, which is within 1.5e-7.
Expression ErfByExponential() {
  const Expression x;
  const Expression t = 1.0f / (1.0f + (0.3275911f * Apply(Function::kAbs, x)));
  Expression series = 1.061405429f * t;
  for (const float factor : {-1.453152027f, 1.421413741f, -0.284496736f, 0.254829592f})
    series = (series + factor) * t;
  return Apply(Function::kSign, x) * (1.0f - (series * Apply(Function::kExp, x * x * -1.0f)));
}

Expression SoftplusByExponential() {
  const Expression x;
  return Apply(Function::kMax, x, 0.0f) +
         Apply(Function::kLog, 1.0f + Apply(Function::kExp, Apply(Function::kAbs, x) * -1.0f));
}

// Goes by its results, since each exporter spells it in its own way.
bool IsGelu(const Expression& function) {
  return std::ranges::all_of(
      std::array{-100.0, -7.0, -2.5, -1.0, -0.3, 0.0, 0.2, 0.9, 2.0, 3.5, 8.0, 1e4}, [&](double x) {
        return std::abs(function(x) - (x * std::erfc(-x / std::numbers::sqrt2) / 2)) <=
               1e-6 * std::abs(x);
      });
}

Tensor SpellOut(const Expression& function, const Tensor& x, ModelWriter& out) {
  if (IsGelu(function)) return out.Emit(Code::GELU, {x}, x, tflite::GeluOptionsT());
  std::vector<Tensor> results;
  for (const Term& term : function.terms()) {
    if (OperandCount(term.function) == 0) {
      results.push_back(term.function == Function::kInput ? x : out.Scalar(x, term.constant));
      continue;
    }
    std::vector operands{results[term.a], results[term.b]};
    operands.resize(OperandCount(term.function));
    results.push_back(WriteFunction(
        term.function, operands, operands[0].shape.empty() ? operands.back() : operands[0], out));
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

Tensor WriteFunction(Function function, const std::vector<Tensor>& operands, const Form& output,
                     ModelWriter& out) {
  if (function == Function::kErf) return SpellOut(ErfByExponential(), operands[0], out);
  if (function == Function::kSoftplus) return SpellOut(SoftplusByExponential(), operands[0], out);
  const Code code = kFunctions.at(static_cast<size_t>(function) - kFirstFunction);
  if (IsComparison(function))
    return out.Cast(out.Emit(code, operands, {output.shape, {}, Type::BOOL}), output.type);
  if (function != Function::kKeep) return out.Emit(code, operands, output);
  return out.Emit(code, {out.Cast(operands[0], Type::BOOL), operands[1], out.Scalar(output, 0)},
                  output);
}

Tensor WriteTable(const Expression& function, const Tensor& x, const Value* entries,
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
