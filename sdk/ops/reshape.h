#ifndef TARE_SDK_OPS_RESHAPE_H_
#define TARE_SDK_OPS_RESHAPE_H_

#include <string_view>
#include <tuple>
#include <vector>

#include "sdk/arith/element_type.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// The same elements in the same order, under another shape.
template <typename Size>
struct BasicReshape {
  static constexpr std::string_view kName = "reshape";
  static constexpr OpTraits kTraits = {
      .takes = DataTypes::kAny,
      .pattern = Pattern::kReorders,
      .quant_rule = QuantRule::kSharedGrid,
      .computes = false,
  };

  // Spelled out: no 0 or -1.
  BasicShape<Size> shape;

  static auto Fields(auto& /*op*/) { return std::tie(); }
  void SetOutput(const BasicShape<Size>& output, ElementType /*type*/) { shape = output; }
  std::vector<Size*> StatedSizes() {
    std::vector<Size*> sizes;
    for (Size& size : shape) sizes.push_back(&size);
    return sizes;
  }

  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    if (MayEqual(ElementCount(inputs[0]), ElementCount(shape))) return shape;
    return Misfit({"its input ", inputs[0], " does not fill ", shape});
  }
};

using Reshape = BasicReshape<Dim>;

}  // namespace tare

#endif  // TARE_SDK_OPS_RESHAPE_H_
