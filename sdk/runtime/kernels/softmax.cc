#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "sdk/arith/exp.h"
#include "sdk/arith/requantize.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

void NormalizeFloats(std::span<const float> row, std::span<float> results) {
  const float maximum = std::ranges::max(row);
  std::ranges::transform(row, results.begin(), [maximum](float x) { return Exp(x - maximum); });
  float sum = 0;
  for (const float exponential : results) sum += exponential;
  for (float& result : results) result /= sum;
}

class SoftmaxStep : public Step {
 public:
  SoftmaxStep(Wiring wiring, const Layer& layer) : Step(std::move(wiring)) {
    if (layer.is_float()) return;
    exponentials_ = layer.constant<int32_t>(Layer::kTable);
    grid_ = layer.output_grid();
  }

  Status Run() override {
    constexpr size_t kElementsPerTile = 4096;
    const size_t length = input().sizes.back();
    ParallelFor(
        input().count() / length, kElementsPerTile / length + 1, [&](size_t first, size_t rows) {
          for (size_t row = first; row < first + rows; ++row) {
            const size_t at = row * length;
            if (input().is_float()) {
              NormalizeFloats({input().floats() + at, length}, {output().floats() + at, length});
            } else {
              Normalize({input().codes() + at, length}, output().codes() + at);
            }
          }
        });
    return {};
  }

 private:
  void Normalize(std::span<const int8_t> row, int8_t* result) const {
    const int8_t maximum = std::ranges::max(row);
    int64_t sum = 0;
    for (const int8_t code : row) sum += exponentials_[maximum - code];
    const float multiplier = SoftmaxMultiplier(sum, grid_.scale);
    for (const int8_t code : row) {
      *result++ = static_cast<int8_t>(Requantize(exponentials_[maximum - code], multiplier, grid_));
    }
  }

  std::span<const int32_t> exponentials_;
  AffineParams grid_;
};

}  // namespace

StepOr MakeStep(const schema::Softmax& /*op*/, const Layer& layer, Wiring wiring) {
  return std::make_unique<SoftmaxStep>(std::move(wiring), layer);
}

}  // namespace tare::runtime::kernels
