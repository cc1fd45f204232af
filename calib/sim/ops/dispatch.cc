#include <ATen/core/grad_mode.h>

#include <cstdlib>

#include "calib/sim/ops/ops.h"

namespace tare::sim {

at::Tensor ApplyFloat(const Op& op, const Call& call) {
  return std::visit([&](const auto& held) { return Float(held, call); }, op);
}

ExactKernel MakeExactKernel(const Op& op, const Frozen& frozen) {
  return std::visit(
      [&]<typename Held>(const Held& held) -> ExactKernel {
        constexpr OpTraits kTraits = Held::kTraits;
        if constexpr (kTraits.quant_rule != QuantRule::kFloat &&
                      kTraits.pattern != Pattern::kMeasures) {
          return Exact(held, frozen);
        }
        std::abort();
      },
      op);
}

at::Tensor ApplyInOrder(const Op& op, const Call& call) {
  return std::visit(
      [&]<typename Held>(const Held& held) {
        constexpr OpTraits kTraits = Held::kTraits;
        if constexpr (!kTraits.computes || kTraits.gives != OutputType::kLikeData ||
                      kTraits.takes == DataTypes::kIntegers) {
          return Float(held, call);
        } else if constexpr (std::is_base_of_v<Binary, Held> &&
                             kTraits.quant_rule != QuantRule::kFloat) {
          // These round once for each element. As on the device, adding 0 drops the sign of a zero.
          return Float(held, call).add(0);
        } else {
          const auto exact = [&] {
            const at::NoGradGuard no_gradients;
            return InOrder(held, call).detach();
          };
          return WithFloatGradients(exact(), op, call);
        }
      },
      op);
}

}  // namespace tare::sim
