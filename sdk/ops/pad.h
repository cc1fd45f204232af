#ifndef TARE_SDK_OPS_PAD_H_
#define TARE_SDK_OPS_PAD_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sdk/arith/sampling.h"
#include "sdk/ops/permutation.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Surrounds a tensor with a constant, or with its own entries.
struct Pad {
  static constexpr std::string_view kName = "pad";
  static constexpr OpTraits kTraits = {
      .takes = DataTypes::kAny,
      .pattern = Pattern::kPads,
      .layout = Layout::kAny,
      .quant_rule = QuantRule::kSharedGrid,
      .computes = false,
  };

  // One entry for each axis, none negative.
  std::vector<int32_t> before;
  std::vector<int32_t> after;
  // 0 unless the mode is kConstant.
  float value = 0.0f;
  PadMode mode = PadMode::kConstant;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    BasicShape<Size> output = inputs[0];
    if (before.size() != output.size() || after.size() != output.size())
      return Misfit(
          {"its padding, ", before, " and ", after, ", is not for an input of shape ", output});
    for (size_t axis = 0; axis < output.size(); ++axis) {
      if (before[axis] < 0 || after[axis] < 0)
        return Misfit({"its padding, ", before, " and ", after, ", is negative"},
                      StatusCode::kUnsupported);
      output[axis] = output[axis] + (int64_t{before[axis]} + after[axis]);
    }
    return output;
  }

  Status Check() const {
    return Demand(!before.empty() && !std::isnan(value), "it pads with NaN, or pads no axis");
  }

  std::optional<float> ResultOfNothing() const {
    return mode == PadMode::kConstant ? std::optional(value) : std::nullopt;
  }

  Permutation Reorder(const Permutation& order) {
    before = Permuted(before, order);
    after = Permuted(after, order);
    return order;
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_PAD_H_
