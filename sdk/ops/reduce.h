#ifndef TARE_SDK_OPS_REDUCE_H_
#define TARE_SDK_OPS_REDUCE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "sdk/arith/limits.h"
#include "sdk/arith/reduction.h"
#include "sdk/ops/permutation.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Makes one entry of all those along whole axes.
struct Reduction {
  // Ascending, and at least one.
  std::vector<int32_t> axes;
  bool keep_dims = false;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    const auto rank = static_cast<int32_t>(inputs[0].size());
    BasicShape<Size> output;
    auto next = axes.begin();
    for (int32_t axis = 0; axis < rank; ++axis) {
      const bool is_reduced = next != axes.end() && *next == axis;
      if (is_reduced) ++next;
      if (!is_reduced || keep_dims) output.push_back(is_reduced ? 1 : inputs[0][axis]);
    }
    if (axes.empty() || next != axes.end())
      return Misfit({axes, " are not distinct axes of its input ", inputs[0]});
    return output;
  }

  Permutation Reorder(const Permutation& order) {
    Permutation remaining;
    for (const int32_t axis : order) {
      if (std::ranges::binary_search(axes, axis)) continue;
      remaining.push_back(
          axis - static_cast<int32_t>(std::ranges::lower_bound(axes, axis) - axes.begin()));
    }
    axes = Permuted(Inverse(order), axes);
    std::ranges::sort(axes);
    return keep_dims ? order : remaining;
  }

 protected:
  static constexpr OpTraits TraitsWith(DataTypes takes) {
    return {.takes = takes,
            .pattern = Pattern::kReduces,
            .layout = Layout::kAny,
            .quant_rule = QuantRule::kOwnGrid,
            .scale_rule = ScaleRule::kMean};
  }

  static Status CheckSumFitsInt32(int64_t inputs, int64_t outputs) {
    return Demand(inputs / outputs <= kMaxMeanCount, "it would add up more than 2^23 entries");
  }
};

struct Mean : Reduction {
  static constexpr std::string_view kName = "mean";
  static constexpr OpTraits kTraits = TraitsWith(DataTypes::kReals);

  static Status CheckCounts(int64_t inputs, int64_t outputs, bool /*is_quantized*/) {
    return CheckSumFitsInt32(inputs, outputs);
  }
  // ONNX leaves it undefined.
  static float ResultOfNothing() { return 0; }
};

struct Reduce : Reduction {
  static constexpr std::string_view kName = "reduce";
  static constexpr OpTraits kTraits = TraitsWith(DataTypes::kAny);

  ReduceFunction function = ReduceFunction::kSum;

  static auto Fields(auto& op) { return std::tie(op.axes, op.keep_dims, op.function); }

  static Status CheckCounts(int64_t inputs, int64_t outputs, bool is_quantized) {
    return is_quantized ? CheckSumFitsInt32(inputs, outputs) : Status();
  }
  float ResultOfNothing() const {
    if (function == ReduceFunction::kSum) return 0;
    return function == ReduceFunction::kMin ? INFINITY : -INFINITY;
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_REDUCE_H_
