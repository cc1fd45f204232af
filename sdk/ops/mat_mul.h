#ifndef TARE_SDK_OPS_MAT_MUL_H_
#define TARE_SDK_OPS_MAT_MUL_H_

#include <string_view>

#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// The product of two activations, [..., M, K] and [..., K, N]. The leading axes are broadcast.
struct MatMul {
  static constexpr std::string_view kName = "mat_mul";
  static constexpr OpTraits kTraits = {.roles = kTwoInputs};

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    const BasicShape<Size>& a = inputs[0];
    const BasicShape<Size>& b = inputs[1];
    if (a.size() < 2 || b.size() < 2 || !MayEqual(a.back(), b.rbegin()[1]))
      return Misfit({"its inputs ", a, " and ", b, " have no matrix product"});
    TARE_ASSIGN_OR_RETURN(BasicShape<Size> output,
                          BroadcastShape<Size>({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2}));
    output.push_back(a.rbegin()[1]);
    output.push_back(b.back());
    return output;
  }

  static float ResultOfNothing() { return 0; }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_MAT_MUL_H_
