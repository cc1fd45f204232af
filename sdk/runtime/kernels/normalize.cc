#include <memory>
#include <utility>

#include "sdk/runtime/kernels/simd/kernels.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

class NormalizeStep : public BlockStep {
 public:
  NormalizeStep(Wiring wiring, const schema::Normalize& op)
      : BlockStep(std::move(wiring)), op_(op) {}

 private:
  Status RunWith(const Activation* activation) override {
    const size_t length = input().sizes.back();
    ForEachTileOfRows([&](size_t first, size_t count) {
      kernels_.normalize(
          {input().floats() + first, count / length, length, output().floats() + first},
          op_.centers(), op_.epsilon());
      if (activation != nullptr) activation->Apply(output().data, first, count);
    });
    return {};
  }

  const simd::Kernels& kernels_ = simd::BestKernels();
  const schema::Normalize& op_;
};

}  // namespace

StepOr MakeStep(const schema::Normalize& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<NormalizeStep>(std::move(wiring), op);
}

}  // namespace tare::runtime::kernels
