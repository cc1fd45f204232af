#ifndef TARE_SDK_OPS_NORMALIZE_H_
#define TARE_SDK_OPS_NORMALIZE_H_

#include <string_view>

#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Divides the last axis by the root of its mean square plus epsilon. With a scale for each channel
// after it, that is an RMS norm; and a layer norm, if it first takes out the mean.
struct Normalize {
  static constexpr std::string_view kName = "normalize";
  static constexpr OpTraits kTraits = {};

  float epsilon = 0;
  bool centers = true;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    if (inputs[0].empty()) return Misfit({"its input has no axis"});
    if (!(epsilon >= 0)) return Misfit({"its epsilon is negative, or no number"});
    return inputs[0];
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_NORMALIZE_H_
