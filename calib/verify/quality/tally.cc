#include "calib/verify/quality/tally.h"

#include <algorithm>
#include <cmath>

#include "calib/base/interface/closeness.h"
#include "calib/sim/tensors.h"

namespace tare {
namespace {

using Aspect = QualityCheck::Aspect;

// How much worse than the whole a few samples, or one channel of many values, may be.
constexpr double kSlackDb = 5;

std::vector<double> SumsBySample(const at::Tensor& rows) {
  return sim::ToVector<double>(rows.sum({1, 2}).to(at::kDouble));
}

// The errors of each sample in the aspect of the gauge's kind, and their units.
std::pair<at::Tensor, at::Tensor> OwnErrors(const Gauge& gauge, const at::Tensor& wanted,
                                            const at::Tensor& actual) {
  if (gauge.kind == OutputKind::kPixels) {
    if (gauge.coordinates.size(0) > 1 && gauge.coordinates.size(0) != wanted.size(1)) return {};
    return {actual.sub(wanted).abs_().mul_(gauge.coordinates), gauge.coordinates.expand_as(wanted)};
  }
  const at::Tensor p = gauge.Probabilities(wanted);
  if (gauge.kind == OutputKind::kTokens) {
    const auto logarithms = [&](const at::Tensor& rows) {
      return gauge.holds_probabilities ? rows.clamp_min(1e-12).log() : rows.log_softmax(-1);
    };
    return {logarithms(wanted).sub_(logarithms(actual)).mul_(p), p};
  }
  // The distance of two probabilities is the share of thresholds that lie between them. Those far
  // below any threshold do not count.
  constexpr double kLowestThreshold = 0.05;
  const at::Tensor q = gauge.Probabilities(actual);
  const at::Tensor weights = p.maximum(q).div_(kLowestThreshold).clamp_max_(1);
  // What one class loses, another gains.
  const at::Tensor decided =
      gauge.kind == OutputKind::kClasses ? p.sub(gauge.usual_probabilities).abs_().mul_(2) : p;
  return {q.sub(p).abs_().mul_(weights), decided.mul(weights)};
}

}  // namespace

bool Tally::checks_values() const {
  return gauge_.kind == OutputKind::kValues ||
         (!gauge_.is_stated && gauge_.kind != OutputKind::kTokens);
}

void Tally::Add(const at::Tensor& wanted, const at::Tensor& actual,
                std::span<const int64_t> samples) {
  if (gauge_.kind == OutputKind::kIgnored || wanted.numel() == 0 ||
      wanted.sizes() != actual.sizes())
    return;
  constexpr double kFarOff = 1e15;
  at::Tensor x = gauge_.Rows(wanted);
  at::Tensor y = gauge_.Rows(actual).nan_to_num(kFarOff).clamp_(-kFarOff, kFarOff);
  const at::Tensor is_measurable = IsMeasurable(x);
  if (!is_measurable.all().item<bool>()) {
    // Such logits must stay out of a softmax.
    const at::Tensor stand_in = x.new_full({}, x.where(is_measurable, 0).min().item());
    x = x.where(is_measurable, stand_in);
    y = y.where(is_measurable, stand_in);
  }
  const size_t first = samples_.size();
  const auto count = static_cast<size_t>(x.size(0));
  for (size_t i = 0; i < count; ++i) {
    // A call may have several samples, or a sample several rows of the batch axis.
    samples_.push_back({samples.empty() ? 0 : samples[std::min(i, samples.size() - 1)]});
  }
  const auto record = [&](Ratio SampleSums::* ratio, const at::Tensor& errors,
                          const at::Tensor& units) {
    const std::vector<double> error_sums = SumsBySample(errors);
    const std::vector<double> unit_sums = SumsBySample(units);
    for (size_t i = 0; i < count; ++i) samples_[first + i].*ratio = {error_sums[i], unit_sums[i]};
  };
  if (checks_values()) {
    const at::Tensor errors = y.sub(x).square_();
    // Beyond this, float32 rounds.
    constexpr double kLeastShare = 1e-8;
    record(&SampleSums::values, errors,
           gauge_.Centered(x).square_().addcmul_(x, x, kLeastShare).mul_(is_measurable));
    const at::Tensor columns = errors.sum(at::IntArrayRef{0, 1}).to(at::kDouble);
    column_errors_ = column_errors_.defined() ? column_errors_.add(columns) : columns;
    rows_ += x.size(0) * x.size(1);
  }
  if (gauge_.kind == OutputKind::kValues) return;
  if (const auto [errors, units] = OwnErrors(gauge_, x, y); errors.defined())
    record(&SampleSums::own, errors, units);
}

QualityCheck Tally::Check(Aspect aspect, Ratio ratio) const {
  QualityCheck check{gauge_.name, gauge_.kind, aspect};
  check.error = ratio.error <= 0 ? 0 : ratio.error / std::max(ratio.unit, 1e-30);
  // The errors that count as 20 dB.
  constexpr double kShareOfClasses = 0.025;
  constexpr double kShareOfScores = 0.035;
  constexpr double kShareOfMask = 0.02;
  constexpr double kShareOfSide = 1.0 / 400;
  constexpr double kDivergence = 0.05;
  double over_good = 0;
  if (aspect == Aspect::kDecisions) {
    const double of_scores = gauge_.is_mask ? kShareOfMask : kShareOfScores;
    over_good = check.error / (gauge_.kind == OutputKind::kClasses ? kShareOfClasses : of_scores);
  } else if (aspect == Aspect::kPixels) {
    over_good = check.error / (gauge_.side > 0 ? kShareOfSide * gauge_.side : 0.5);
  } else if (aspect == Aspect::kTokens) {
    over_good = std::sqrt(check.error / kDivergence);
  } else {
    check.error = std::sqrt(check.error);
    // The share of decisions that flip is about the error, and one that does is a whole error.
    over_good = (gauge_.precedes_decision ? 100 : 10) * check.error;
  }
  const bool has_slack = aspect == Aspect::kWorstSamples ||
                         (aspect == Aspect::kWorstColumn && rows_ > std::ssize(samples_));
  check.db =
      std::clamp(20 - 20 * std::log10(over_good) + (has_slack ? kSlackDb : 0), -kMostDb, kMostDb);
  return check;
}

QualityCheck Tally::OwnCheck(const SampleSums& sums) const {
  switch (gauge_.kind) {
    case OutputKind::kClasses:
    case OutputKind::kScores:
      return Check(Aspect::kDecisions, sums.own);
    case OutputKind::kPixels:
      return Check(Aspect::kPixels, sums.own);
    case OutputKind::kTokens:
      return Check(Aspect::kTokens, sums.own);
    default:
      return Check(Aspect::kAllValues, sums.values);
  }
}

Tally::SampleSums Tally::Total() const {
  SampleSums total;
  for (const auto& [index, values, own] : samples_) {
    total.values = {total.values.error + values.error, total.values.unit + values.unit};
    total.own = {total.own.error + own.error, total.own.unit + own.unit};
  }
  // Where next to nothing is found, small errors are no fault.
  const auto samples = static_cast<double>(samples_.size());
  total.own.unit = std::max(total.own.unit, 0.1 * samples);
  if (!gauge_.is_mask) return total;
  // As in a mean IoU, a small mask counts as much as a large one.
  const double usual = total.own.unit / samples;
  total.own.error = 0;
  for (const SampleSums& sample : samples_)
    total.own.error += sample.own.error * usual / std::max(sample.own.unit, 0.1 * usual);
  return total;
}

std::vector<QualityCheck> Tally::Checks() const {
  if (samples_.empty()) return {};
  const SampleSums total = Total();
  std::vector<QualityCheck> checks;
  const bool has_rows = rows_ > std::ssize(samples_);
  const int64_t columns = checks_values() ? column_errors_.numel() : 0;
  if (checks_values() && (has_rows || columns > Gauge::kMostColumns)) {
    // A sample that is close to the mean is not held to that.
    const double least = (gauge_.holds_probabilities ? 0.1 : 1e-4) * total.values.unit /
                         static_cast<double>(samples_.size());
    std::vector<double> errors;
    for (const SampleSums& sample : samples_)
      errors.push_back(sample.values.error / std::max({sample.values.unit, least, 1e-30}));
    std::ranges::sort(errors, std::greater());
    // The 95th percentile, from the two samples around it.
    const size_t above = errors.size() / 25;
    const size_t below = std::min(above + 1, errors.size() - 1);
    checks.push_back(Check(Aspect::kWorstSamples, {std::sqrt(errors[above] * errors[below]), 1}));
  }
  if (checks_values() && (gauge_.kind != OutputKind::kValues || columns > 1)) {
    checks.push_back(Check(Aspect::kAllValues, total.values));
  }
  if (columns > 1 && columns <= Gauge::kMostColumns) {
    const auto [worst, column] = column_errors_.div(gauge_.column_variances).max(0);
    checks.push_back(
        Check(Aspect::kWorstColumn, {worst.item<double>(), static_cast<double>(rows_)}));
    checks.back().column = column.item<int64_t>();
  }
  if (gauge_.kind != OutputKind::kValues || columns == 1) checks.push_back(OwnCheck(total));
  return checks;
}

std::vector<Quality::Sample> Tally::Samples() const {
  const SampleSums total = Total();
  const auto count = static_cast<double>(samples_.size());
  std::vector<Quality::Sample> samples;
  for (SampleSums sums : samples_) {
    // In the usual sample's units, so that the largest errors come first.
    sums.values.unit = total.values.unit / count;
    sums.own.unit = total.own.unit / count;
    samples.push_back({sums.index, "", OwnCheck(sums)});
  }
  return samples;
}

}  // namespace tare
