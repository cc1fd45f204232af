#include "calib/base/interface/closeness.h"

#include <cmath>
#include <limits>

namespace tare {

void Closeness::Add(std::span<const float> references, std::span<const float> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const double reference = references[i];
    const double value = values[i];
    equal_ += static_cast<int64_t>(value == reference);
    // Such as the infinities of a mask.
    if (value == reference && std::isinf(value)) continue;
    reference_energy_ += reference * reference;
    energy_ += value * value;
    error_energy_ += (value - reference) * (value - reference);
    product_ += value * reference;
  }
  count_ += std::ssize(values);
}

double Closeness::SqnrDb() const {
  if (error_energy_ == 0) return std::numeric_limits<double>::infinity();
  return std::fmax(10 * std::log10(reference_energy_ / error_energy_), -kMostDb);
}

double Closeness::Cosine() const {
  if (error_energy_ == 0) return 1;
  const double cosine = product_ / std::sqrt(reference_energy_ * energy_);
  return std::isfinite(cosine) ? cosine : 0;
}

}  // namespace tare
