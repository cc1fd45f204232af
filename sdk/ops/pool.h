#ifndef TARE_SDK_OPS_POOL_H_
#define TARE_SDK_OPS_POOL_H_

#include <string_view>

#include "sdk/arith/window.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

template <typename Size>
Result<BasicShape<Size>> PooledShape(const Window2d& window, const BasicShape<Size>& input,
                                     bool needs_a_value) {
  TARE_ASSIGN_OR_RETURN(BasicShape<Size> output, SlideWindow(window, input));
  const auto has_empty_window = [](const WindowAxis& along, const Size& size) {
    return size.is_static() && along.HasEmptyWindow(size.factor());
  };
  if (needs_a_value &&
      (has_empty_window(window.height, input[1]) || has_empty_window(window.width, input[2]))) {
    return Misfit({"on an input of shape ", input,
                   ", a window holds only padding; pad by less than the window's size"},
                  StatusCode::kUnsupported);
  }
  return output;
}

// Maximum over each window of an NHWC tensor. Padding never wins.
struct MaxPool {
  static constexpr std::string_view kName = "max_pool";
  // Max commutes with quantization, so nothing is rescaled.
  static constexpr OpTraits kTraits = {
      .layout = Layout::kImage,
      .quant_rule = QuantRule::kSharedGrid,
      .computes = false,
  };

  Window2d window;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    return PooledShape(window, inputs[0], /*needs_a_value=*/true);
  }

  Status Check() const { return CheckWindowSize(window); }
};

// Mean over each window of an NHWC tensor, padded with zeros.
struct AveragePool {
  static constexpr std::string_view kName = "average_pool";
  static constexpr OpTraits kTraits = {
      .layout = Layout::kImage,
      .quant_rule = QuantRule::kOwnGrid,
      .scale_rule = ScaleRule::kMean,
  };

  Window2d window;
  // Whether the padding counts towards the divisor.
  bool count_padding = false;

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    return PooledShape(window, inputs[0], /*needs_a_value=*/!count_padding);
  }

  Status Check() const { return CheckWindowSize(window); }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_POOL_H_
