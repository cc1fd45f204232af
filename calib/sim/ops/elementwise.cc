#include <ATen/ops/_prelu_kernel.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/threshold_backward.h>
#include <ATen/ops/where.h>

#include <cfloat>
#include <cstdlib>

#include "calib/sim/ops/bounds.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/in_order.h"
#include "calib/sim/ops/ops.h"

namespace tare::sim {
namespace {

// Broadcasting lines up the last axes, so missing ones go after the sample axis.
at::Tensor Broadcast(const Call& call, size_t i) {
  at::Tensor x = call.inputs[i];
  while (x.sizes().size() < call.output_sizes.size()) x = x.unsqueeze(1);
  return x.expand(call.output_sizes);
}

ExactKernel ExactAdd(const Binary& op, const Frozen& frozen, bool subtract) {
  const AffineParams a = frozen.input_grids[0];
  const AffineParams b = frozen.input_grids[1];
  const AffineParams output = Bounded(frozen.output_grid, op.bounds);
  const AddParams params = MakeAddParams(a.scale, b.scale, output.scale, subtract);
  return [=](const Call& call) {
    return AddCodes(Broadcast(call, 0), a.zero_point, Broadcast(call, 1), b.zero_point, params,
                    output);
  };
}

// Dequantizes, computes in float, and quantizes.
ExactKernel ThroughFloat(const auto& op, const Frozen& frozen) {
  return [op, a = frozen.input_grids[0], b = frozen.input_grids[1],
          output = frozen.output_grid](const Call& call) {
    const Call real{{Dequantize(call.inputs[0], a), Dequantize(call.inputs[1], b)},
                    call.output_sizes};
    return Quantize(Float(op, real), output);
  };
}

// A root is infinitely steep at 0, where it gets no gradient instead.
at::Tensor FlatWhere(const at::Tensor& is_steep, const at::Tensor& x, const auto& function) {
  return at::where(is_steep, function(x).detach(), function(x.masked_fill(is_steep, 1)));
}

// One term of a table's expression.
at::Tensor Compute(const Term& term, const at::Tensor& x, const std::vector<at::Tensor>& earlier) {
  const auto a = [&]() -> const at::Tensor& { return earlier[term.a]; };
  const auto b = [&]() -> const at::Tensor& { return earlier[term.b]; };
  switch (term.function) {
    case Function::kInput:
      return x;
    case Function::kConstant:
      return at::scalar_tensor(term.constant, x.options());
    case Function::kAdd:
      return a().add(b());
    case Function::kSubtract:
      return a().sub(b());
    case Function::kMultiply:
      return a().mul(b());
    case Function::kDivide:
      return a().div(b());
    case Function::kMin:
      return a().minimum(b());
    case Function::kMax:
      return a().maximum(b());
    case Function::kPow:
      if (!NeedsGradient(a())) return a().pow(b());
      return FlatWhere(a().eq(0).logical_and(b().lt(1)), a(),
                       [&](const at::Tensor& base) { return base.pow(b()); });
    case Function::kAbs:
      return a().abs();
    case Function::kCeil:
      return a().ceil();
    case Function::kCos:
      return a().cos();
    case Function::kErf:
      return a().erf();
    case Function::kExp:
      return a().exp();
    case Function::kFloor:
      return a().floor();
    case Function::kLog:
      return a().log();
    case Function::kRound:
      return a().round();
    case Function::kSigmoid:
      return a().sigmoid();
    case Function::kSign:
      return a().sign();
    case Function::kSin:
      return a().sin();
    case Function::kSoftplus:
      return at::softplus(a());
    case Function::kSqrt:
      if (!NeedsGradient(a())) return a().sqrt();
      return FlatWhere(a().eq(0), a(), [](const at::Tensor& square) { return square.sqrt(); });
    case Function::kTanh:
      return a().tanh();
    case Function::kEqual:
      return a().eq(b()).to(at::kFloat);
    case Function::kLess:
      return a().lt(b()).to(at::kFloat);
    case Function::kLessOrEqual:
      return a().le(b()).to(at::kFloat);
    case Function::kKeep:
      return at::where(a().ne(0), b(), at::scalar_tensor(0, x.options()));
  }
  std::abort();
}

}  // namespace

at::Tensor Float(const Add& op, const Call& call) {
  return Clamped(Broadcast(call, 0).add(Broadcast(call, 1)), op.bounds);
}

at::Tensor Float(const Subtract& op, const Call& call) {
  return Clamped(Broadcast(call, 0).sub(Broadcast(call, 1)), op.bounds);
}

at::Tensor Float(const Multiply& op, const Call& call) {
  return Clamped(Broadcast(call, 0).mul(Broadcast(call, 1)), op.bounds);
}

at::Tensor Float(const Minimum& op, const Call& call) {
  return Broadcast(call, 0).minimum(Broadcast(call, 1)).clamp(op.bounds.min, op.bounds.max);
}

at::Tensor Float(const Maximum& op, const Call& call) {
  return Broadcast(call, 0).maximum(Broadcast(call, 1)).clamp(op.bounds.min, op.bounds.max);
}

at::Tensor Float(const PRelu& op, const Call& call) {
  const at::Tensor x = Broadcast(call, 0);
  const at::Tensor slopes = Broadcast(call, 1);
  if (!NeedsGradient(x) && !NeedsGradient(slopes))
    return Clamped(at::where(x.lt(0), x.mul(slopes), x), op.bounds);
  // LibTorch's where, and its own gradient of a PRelu, branch on each element. Its PRelu differs
  // only in multiplying a zero too.
  const auto backward = [x = x.detach(), slopes = slopes.detach(),
                         learns = NeedsGradient(slopes)](const at::Tensor& gradient) {
    const at::Tensor above = at::threshold_backward(gradient, x, -FLT_MIN);
    const at::Tensor below = gradient.sub(above);
    above.addcmul_(below, slopes);
    return std::vector{above, learns ? below.mul_(x) : at::Tensor()};
  };
  return Clamped(
      WithGradient(at::_prelu_kernel(x.detach(), slopes.detach()), {x, slopes}, backward),
      op.bounds);
}

at::Tensor Float(const Pairwise& op, const Call& call) {
  const std::vector operands{Broadcast(call, 0), Broadcast(call, 1)};
  const at::Tensor y = Compute({op.function, 0, 1}, operands[0], operands);
  // The gradient of a power needs its result as it was.
  return op.bounds == Bounds{} ? y : y.clamp(op.bounds.min, op.bounds.max);
}

at::Tensor Float(const LookupTable& op, const Call& call) {
  std::vector<at::Tensor> results;
  for (const Term& term : op.expression.terms()) {
    results.push_back(Compute(term, call.inputs[0], results));
  }
  return results.back().expand(call.output_sizes);
}

// The executor rounds whichever side has a grid.
at::Tensor Float(const Convert& /*op*/, const Call& call) { return call.inputs[0]; }

ExactKernel Exact(const Add& op, const Frozen& frozen) {
  return ExactAdd(op, frozen, /*subtract=*/false);
}

ExactKernel Exact(const Subtract& op, const Frozen& frozen) {
  return ExactAdd(op, frozen, /*subtract=*/true);
}

ExactKernel Exact(const Multiply& op, const Frozen& frozen) {
  const AffineParams a = frozen.input_grids[0];
  const AffineParams b = frozen.input_grids[1];
  const AffineParams output = Bounded(frozen.output_grid, op.bounds);
  return [=](const Call& call) {
    const at::Tensor products = Center(Broadcast(call, 0), a).mul_(Center(Broadcast(call, 1), b));
    return RoundToGrid(products.mul_(ProductMultiplier(a.scale, b.scale, output.scale)), output);
  };
}

ExactKernel Exact(const Minimum& op, const Frozen& frozen) { return ThroughFloat(op, frozen); }
ExactKernel Exact(const Maximum& op, const Frozen& frozen) { return ThroughFloat(op, frozen); }
ExactKernel Exact(const PRelu& op, const Frozen& frozen) { return ThroughFloat(op, frozen); }

at::Tensor InOrder(const Pairwise& op, const Call& call) {
  const at::Tensor y =
      FunctionOf(op.function, Broadcast(call, 0), Broadcast(call, 1), /*ends_layer=*/true);
  return op.bounds == Bounds{} ? y : Clamped(y, op.bounds).add_(0);
}

at::Tensor InOrder(const LookupTable& op, const Call& call) {
  const std::span terms = op.expression.terms();
  std::vector<at::Tensor> results;
  for (const Term& term : terms) {
    const int operands = OperandCount(term.function);
    results.push_back(operands == 0 ? Compute(term, call.inputs[0], results)
                                    : FunctionOf(term.function, results[term.a],
                                                 results[operands > 1 ? term.b : term.a],
                                                 /*ends_layer=*/&term == &terms.back()));
  }
  const at::Tensor y = results.back().expand(call.output_sizes);
  return OperandCount(terms.back().function) == 0 ? y.add(0) : y.contiguous();
}

ExactKernel Exact(const LookupTable& /*op*/, const Frozen& frozen) {
  return [table = frozen.constants[0]](const Call& call) { return LookUp(call.inputs[0], table); };
}

ExactKernel Exact(const Convert& /*op*/, const Frozen& frozen) {
  return [input = frozen.input_grids[0], output = frozen.output_grid](const Call& call) {
    return Quantize(Dequantize(call.inputs[0], input), output);
  };
}

}  // namespace tare::sim
