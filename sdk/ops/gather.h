#ifndef TARE_SDK_OPS_GATHER_H_
#define TARE_SDK_OPS_GATHER_H_

#include <span>
#include <string_view>

#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// The entries along axis 0 of the second input that the first names. Negative indices count from
// the end.
struct Gather {
  static constexpr std::string_view kName = "gather";
  static constexpr OpTraits kTraits = {
      .roles = {OperandRole::kIndices, OperandRole::kData},
      .takes = DataTypes::kAny,
      .computes = false,
  };

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(ExpectAxis(inputs[1], 0));
    BasicShape<Size> output = inputs[0];
    for (const Size& size : std::span(inputs[1]).subspan(1)) output.push_back(size);
    return output;
  }
};

// The same, from weights [rows, channels], which may be quantized by rows.
struct Embedding {
  static constexpr std::string_view kName = "embedding";
  static constexpr OpTraits kTraits = {
      .roles = {OperandRole::kIndices, OperandRole::kWeights},
      .computes = false,
  };

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    if (inputs[1].size() != 2)
      return Misfit({"its weights are ", inputs[1], ", but must have 2 axes"});
    return Gather().OutputShape(inputs);
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_GATHER_H_
