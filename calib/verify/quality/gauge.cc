#include "calib/verify/quality/gauge.h"

#include <algorithm>

#include "calib/sim/tensors.h"

namespace tare {

at::Tensor IsMeasurable(const at::Tensor& values) { return values.abs().lt(1e15); }

at::Tensor Gauge::Rows(const at::Tensor& calls) const {
  const int64_t samples = calls.size(0) * (has_batch_axis ? calls.size(1) : 1);
  at::Tensor values = calls.to(at::kFloat);
  if (is_one_row || calls.numel() == 0)
    return values.reshape({samples, 1, calls.numel() / std::max<int64_t>(samples, 1)});
  if (!column_axis) return values.reshape({samples, -1, 1});
  return values.movedim(*column_axis, -1).reshape({samples, -1, calls.size(*column_axis)});
}

at::Tensor Gauge::Centered(const at::Tensor& rows) const {
  return rows.sub(rows.size(1) == mean.size(0) ? mean : column_means);
}

at::Tensor Gauge::Probabilities(const at::Tensor& rows) const {
  if (holds_probabilities) return rows.clamp(0, 1);
  return kind == OutputKind::kScores ? rows.sigmoid() : rows.softmax(-1);
}

at::Tensor Gauge::DrawProbe(QualityCheck::Aspect aspect, const at::Tensor& rows,
                            std::mt19937_64& random) const {
  using enum QualityCheck::Aspect;
  at::Tensor probe = rows.new_empty(rows.sizes());
  for (float& sign : sim::MutableSpanOf<float>(probe)) sign = random() % 2 == 0 ? 1 : -1;
  probe.mul_(IsMeasurable(rows));
  if (aspect == kAllValues) return probe;
  if (aspect == kWorstColumn) return probe.mul_(column_variances.rsqrt());
  if (aspect == kPixels) return probe.mul_(coordinates);
  if (aspect == kWorstSamples) {
    const at::Tensor spread = Centered(rows).mul(probe).square().mean({1, 2}, /*keepdim=*/true);
    return probe.mul_(spread.add(column_variances.mean(), 1e-3).rsqrt());
  }
  // The Fisher information weighs an error by what it does to the probabilities.
  const at::Tensor shares = Probabilities(rows).nan_to_num(0);
  constexpr double kSmallShare = 0.01;
  if (holds_probabilities) return probe.mul_(shares.sqrt().div(shares.add(kSmallShare)));
  if (aspect == kDecisions) probe.mul_(shares.div(shares.add(kSmallShare)));
  if (kind == OutputKind::kScores) return probe.mul_(shares.sub(shares.square()).sqrt());
  probe.mul_(shares.sqrt());
  return probe.sub(shares.mul(probe.sum(-1, /*keepdim=*/true)));
}

}  // namespace tare
