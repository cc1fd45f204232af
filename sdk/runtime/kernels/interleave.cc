#include <memory>
#include <utility>

#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

constexpr size_t kColours = 3;

template <typename Code>
void Interleave(const Code* __restrict planes, size_t plane, Code* __restrict pixels) {
  for (size_t i = 0; i < plane; ++i) {
    for (size_t c = 0; c < kColours; ++c) pixels[i * kColours + c] = planes[c * plane + i];
  }
}

template <typename Code>
class InterleaveStep : public Step {
 public:
  using Step::Step;

  Status Run() override {
    const size_t plane = input().sizes[2] * input().sizes[3];
    for (size_t image = 0; image < input().count(); image += kColours * plane) {
      const Code* from = input().template as<Code>() + image;
      Code* to = output().template as<Code>() + image;
      WithWideVectors([=] { Interleave(from, plane, to); });
    }
    return {};
  }
};

}  // namespace

StepOr MakeStep(const schema::Transpose& /*op*/, const Layer& layer, Wiring wiring) {
  if (layer.is_int16()) return std::make_unique<InterleaveStep<int16_t>>(std::move(wiring));
  return std::make_unique<InterleaveStep<int8_t>>(std::move(wiring));
}

}  // namespace tare::runtime::kernels
