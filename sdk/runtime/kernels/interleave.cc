#include <algorithm>
#include <memory>
#include <utility>

#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

constexpr size_t kColours = 3;

void Interleave(const int8_t* __restrict planes, size_t plane, int8_t* __restrict pixels) {
  for (size_t i = 0; i < plane; ++i) {
    for (size_t c = 0; c < kColours; ++c) pixels[i * kColours + c] = planes[c * plane + i];
  }
}

class InterleaveStep : public Step {
 public:
  using Step::Step;

  Status Run() override {
    const size_t plane = input().sizes[2] * input().sizes[3];
    for (size_t image = 0; image < input().count(); image += kColours * plane) {
      const int8_t* from = input().codes() + image;
      int8_t* to = output().codes() + image;
      WithWideVectors([=] { Interleave(from, plane, to); });
    }
    return {};
  }
};

}  // namespace

bool InterleavesColours(const schema::Transpose& op, const Layer& layer) {
  constexpr int32_t kToChannelsLast[] = {0, 2, 3, 1};
  const schema::Tensor& planes = layer.input(0);
  const auto names_colours = [](const schema::NamedAxis* named) { return named->axis() == 1; };
  if (planes.named_axes() != nullptr &&
      std::any_of(planes.named_axes()->begin(), planes.named_axes()->end(), names_colours))
    return false;
  return !layer.is_float() &&
         std::ranges::equal(format::SpanOf(op.permutation()), kToChannelsLast) &&
         planes.shape()->Get(1) == kColours;
}

StepOr MakeStep(const schema::Transpose& /*op*/, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<InterleaveStep>(std::move(wiring));
}

}  // namespace tare::runtime::kernels
