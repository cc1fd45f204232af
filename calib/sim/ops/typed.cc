// The operators on integers and booleans, which the simulator holds as int64 whatever their type.

#include <ATen/ops/maximum.h>
#include <ATen/ops/minimum.h>
#include <ATen/ops/where.h>

#include <cstdlib>
#include <vector>

#include "calib/sim/ops/ops.h"

namespace tare::sim {
namespace {

at::Tensor Wrapped(const at::Tensor& integers, ElementType type) {
  if (type == ElementType::kBool) return integers.ne(0).to(at::kLong);
  return VisitStorage(type, [&]<typename T>(T /*zero*/) {
    return integers.to(c10::CppTypeToScalarType<T>::value).to(at::kLong);
  });
}

at::Tensor Truncated(const at::Tensor& x, ElementType type) {
  if (type == ElementType::kBool) return x.ne(0).to(at::kLong);
  // Converting what int64 cannot hold would be undefined.
  const at::Tensor too_high = x.ge(0x1p63);
  return x.masked_fill(too_high.logical_or(x.isnan()), 0)
      .clamp_min(-0x1p63)
      .to(at::kLong)
      .masked_fill_(too_high, INT64_MAX)
      .clamp_(LowestOf(type), HighestOf(type));
}

// With as many axes as the output, so that broadcasting leaves the sample axis alone.
std::vector<at::Tensor> Aligned(const Call& call) {
  std::vector<at::Tensor> inputs = call.inputs;
  for (at::Tensor& x : inputs) {
    while (x.sizes().size() < call.output_sizes.size()) x = x.unsqueeze(1);
  }
  return inputs;
}

at::Tensor Arithmetic(IntegerFunction function, const at::Tensor& a, const at::Tensor& b) {
  switch (function) {
    case IntegerFunction::kAdd:
      return a.add(b);
    case IntegerFunction::kSubtract:
      return a.sub(b);
    case IntegerFunction::kMultiply:
      return a.mul(b);
    case IntegerFunction::kDivide:
    case IntegerFunction::kModulo: {
      // A CPU can trap on these two divisors.
      const at::Tensor traps = b.eq(0).logical_or(b.eq(-1));
      const at::Tensor divisor = b.masked_fill(traps, 1);
      if (function == IntegerFunction::kModulo) return a.remainder(divisor);
      return at::where(traps, a.mul(b), a.div(divisor, "trunc"));
    }
    case IntegerFunction::kMin:
      return at::minimum(a, b);
    case IntegerFunction::kMax:
      return at::maximum(a, b);
    case IntegerFunction::kPower:
      return a.pow(b);
  }
  std::abort();
}

}  // namespace

at::Tensor ToType(const at::Tensor& x, ElementType type) {
  if (type == ElementType::kFloat32) return x.to(at::kFloat);
  return x.is_floating_point() ? Truncated(x.detach(), type) : Wrapped(x.to(at::kLong), type);
}

at::Tensor Float(const Cast& op, const Call& call) { return ToType(call.inputs[0], op.to); }

at::Tensor Float(const IntegerArithmetic& op, const Call& call) {
  const std::vector<at::Tensor> inputs = Aligned(call);
  return Arithmetic(op.function, inputs[0], inputs[1]);
}

at::Tensor Float(const Compare& op, const Call& call) {
  const std::vector<at::Tensor> inputs = Aligned(call);
  if (op.function == Function::kEqual) return inputs[0].eq(inputs[1]);
  return op.function == Function::kLess ? inputs[0].lt(inputs[1]) : inputs[0].le(inputs[1]);
}

at::Tensor Float(const Select& /*op*/, const Call& call) {
  const std::vector<at::Tensor> inputs = Aligned(call);
  return at::where(inputs[0].ne(0), inputs[1], inputs[2]);
}

}  // namespace tare::sim
