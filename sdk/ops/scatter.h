#ifndef TARE_SDK_OPS_SCATTER_H_
#define TARE_SDK_OPS_SCATTER_H_

#include <cstdint>
#include <string_view>

#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// The values are stored in .tare files: append only.
enum class ScatterFunction : uint8_t { kReplace, kAdd, kMultiply, kMin, kMax };

// A copy of the second input, in which the rows that the first names are combined with those of the
// third, one after the other. Negative indices count from the end.
struct Scatter {
  static constexpr std::string_view kName = "scatter";
  static constexpr OpTraits kTraits = {
      .roles = {OperandRole::kIndices, OperandRole::kData, OperandRole::kData},
      .takes = DataTypes::kAny,
      .may_lack_indices = true,
  };

  ScatterFunction function = ScatterFunction::kReplace;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    const BasicShape<Size>& data = inputs[1];
    const BasicShape<Size>& updates = inputs[2];
    bool fits = inputs[0].size() == 1 && !data.empty() && updates.size() == data.size();
    for (size_t axis = 0; fits && axis < data.size(); ++axis) {
      fits = MayEqual(updates[axis], axis == 0 ? inputs[0][0] : data[axis]);
    }
    if (fits) return data;
    return Misfit({"its indices ", inputs[0], " and updates ", updates, " are not for ", data});
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_SCATTER_H_
