#include "calib/sim/dynamic.h"

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/where.h>

#include <cstdint>
#include <vector>

#include "calib/sim/custom_gradient.h"
#include "models/quant/dynamic.h"

namespace tare::sim {
namespace {

// Before rounding, and with a scale and a zero point for each row.
struct InSteps {
  at::Tensor steps;
  at::Tensor scale;
  at::Tensor zero_point;
};

// With a plain number, LibTorch may multiply by its reciprocal.
at::Tensor Number(float number, const at::Tensor& like) {
  return at::scalar_tensor(number, like.options());
}

// XNNPACK's formula, step by step.
InSteps AsTheRuntime(const at::Tensor& rows, const at::Tensor& low, const at::Tensor& high) {
  const at::Tensor one = Number(1, rows);
  const at::Tensor rate = at::where(low.eq(high), one, Number(255, rows).div(high.sub(low)));
  const at::Tensor first = low.mul(rate);
  const at::Tensor last = high.mul(rate);
  const at::Tensor zero_point = at::where(first.add(INT8_MIN).add(last.add(INT8_MAX)).gt(0),
                                          first.neg().add(INT8_MIN), last.neg().add(INT8_MAX));
  const at::Tensor scale = one.div(rate);
  return {rows.mul(one.div(scale)), scale, zero_point.round().sub(INT8_MIN).clamp(0, 255)};
}

InSteps OnGrid(const at::Tensor& rows, const at::Tensor& low, const at::Tensor& high,
               const DynamicGrid& grid) {
  const bool symmetric = grid.reach > 0;
  const at::Tensor span = symmetric ? high.maximum(low.neg()) : high.sub(low);
  const float count = symmetric ? grid.reach : static_cast<float>(grid.max - grid.min);
  const at::Tensor scale = span.div(Number(count, rows)).clamp_min(grid.least_scale);
  return {
      rows.div(scale), scale,
      symmetric ? Number(0, rows) : low.div(scale).round().neg().add(grid.min).clamp_max(grid.max)};
}

}  // namespace

at::Tensor RoundDynamically(const at::Tensor& x, const DynamicRule& rule) {
  const bool per_row = rule.mode == DynamicRule::Mode::kPerRow;
  const DynamicGrid grid = GridOf(rule);
  const at::Tensor rows = per_row ? x.detach() : x.detach().flatten(1);
  const at::Tensor low = rows.amin(-1, /*keepdim=*/true).clamp_max(0);
  const at::Tensor high = rows.amax(-1, /*keepdim=*/true).clamp_min(0);
  const auto [steps, scale, zero_point] =
      per_row ? AsTheRuntime(rows, low, high) : OnGrid(rows, low, high, grid);
  const at::Tensor codes = steps.round_().add_(zero_point);
  const at::Tensor clipped = codes.clamp(grid.min, grid.max);
  const at::Tensor inside = NeedsGradient(x) ? clipped.eq(codes).reshape(x.sizes()) : at::Tensor();
  at::Tensor rounded = clipped.sub_(zero_point).mul_(scale).reshape(x.sizes());
  if (!inside.defined()) return rounded;
  return WithGradient(rounded, {x}, [inside](const at::Tensor& gradient) {
    return std::vector{gradient.mul(inside)};
  });
}

}  // namespace tare::sim
