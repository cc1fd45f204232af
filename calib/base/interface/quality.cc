#include "calib/base/interface/quality.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "calib/base/interface/closeness.h"

namespace tare {

using Aspect = QualityCheck::Aspect;

QualityCheck QualityCheck::Scaled(double power) const {
  QualityCheck scaled = *this;
  scaled.db = std::min(db - 10 * std::log10(power), kMostDb);
  scaled.error *= aspect == Aspect::kTokens ? power : std::sqrt(power);
  return scaled;
}

std::string Describe(const QualityCheck& check) {
  const double percent = 100 * check.error;
  const std::string share = fmt::format("{:.{}f}%", percent,
                                        percent < 1    ? 2
                                        : percent < 10 ? 1
                                                       : 0);
  switch (check.aspect) {
    case Aspect::kWorstColumn:
      return fmt::format("column {} is off by {} of its spread", check.column, share);
    case Aspect::kWorstSamples:
      return fmt::format("the worst samples are off by {} of their spread", share);
    case Aspect::kDecisions:
      // A model may also find many things that are not there.
      return fmt::format("{} of the decisions change", percent < 100 ? share : "most");
    case Aspect::kPixels:
      return fmt::format("coordinates are off by {:.2f} pixels", check.error);
    case Aspect::kTokens:
      return fmt::format("the KL divergence is {:.2g}", check.error);
    case Aspect::kAllValues:
      break;
  }
  return fmt::format("values are off by {} of their spread", share);
}

const QualityCheck* Quality::Worst() const {
  return checks.empty() ? nullptr : &*std::ranges::min_element(checks, {}, &QualityCheck::db);
}

std::vector<QualityCheck> Quality::WorstOfEachOutput() const {
  std::vector<QualityCheck> worst;
  for (const QualityCheck& check : checks) {
    if (worst.empty() || worst.back().tensor != check.tensor) worst.push_back(check);
    if (check.db < worst.back().db) worst.back() = check;
  }
  return worst;
}

double Quality::db() const { return checks.empty() ? kMostDb : Worst()->db; }

double Quality::noise() const {
  double sum = 0;
  int outputs = 0;
  for (size_t i = 0; i < checks.size(); ++i) {
    if (i + 1 < checks.size() && checks[i + 1].tensor == checks[i].tensor) continue;
    sum += checks[i].db < kMostDb ? std::pow(10, -checks[i].db / 10) : 0;
    ++outputs;
  }
  return sum / std::max(outputs, 1);
}

bool Quality::IsNoBetterThanConstant() const {
  // A constant has an error of 1, or the entropy of a text.
  constexpr double kLeastError = 0.95;
  constexpr double kLeastDivergence = 3;
  bool is_any_known = false;
  for (const QualityCheck& check : checks) {
    if (check.aspect == Aspect::kWorstColumn || check.aspect == Aspect::kWorstSamples ||
        check.aspect == Aspect::kPixels)
      continue;
    const bool counts_half =
        check.aspect == Aspect::kDecisions && check.kind == OutputKind::kClasses;
    if (check.error * (counts_half ? 2 : 1) <
        (check.aspect == Aspect::kTokens ? kLeastDivergence : kLeastError))
      return false;
    is_any_known = true;
  }
  return is_any_known;
}

}  // namespace tare
