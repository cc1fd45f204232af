#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "sdk/arith/elementary.h"
#include "sdk/arith/requantize.h"
#include "sdk/runtime/kernels/simd/kernels.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

// For layers that stay in float.
void SoftmaxInSeries(const simd::Rows& rows) {
  for (size_t row = 0; row < rows.count; ++row) {
    const std::span x(rows.values + row * rows.length, rows.length);
    const std::span y(rows.results + row * rows.length, rows.length);
    const float maximum = std::ranges::max(x);
    std::ranges::transform(x, y.begin(), [maximum](float value) { return Exp(value - maximum); });
    const float sum = std::accumulate(y.begin(), y.end(), 0.0f);
    for (float& result : y) result /= sum;
  }
}

class FloatSoftmax : public Activation {
 public:
  FloatSoftmax(const Layer& layer, const Operand& output)
      : kernel_(layer.node().stays_float() ? SoftmaxInSeries : simd::BestKernels().softmax),
        output_(output) {}

  void Compute(const float* x, size_t count, float* y) const {
    kernel_({x, count / output_.sizes.back(), output_.sizes.back(), y});
  }

  void Apply(void* tensor, size_t first, size_t count) const override {
    float* values = static_cast<float*>(tensor) + first;
    Compute(values, count, values);
  }

 private:
  void (*kernel_)(const simd::Rows&);
  const Operand& output_;
};

class FloatSoftmaxStep : public Step {
 public:
  FloatSoftmaxStep(Wiring wiring, const Layer& layer)
      : Step(std::move(wiring)), softmax_(layer, output()) {}

  Status Run() override {
    ForEachTileOfRows([this](size_t first, size_t count) {
      softmax_.Compute(input().floats() + first, count, output().floats() + first);
    });
    return {};
  }

 private:
  FloatSoftmax softmax_;
};

class SoftmaxStep : public Step {
 public:
  SoftmaxStep(Wiring wiring, const Layer& layer)
      : Step(std::move(wiring)),
        exponentials_(layer.constant<int32_t>(Layer::kTable)),
        grid_(layer.output_grid()) {}

  Status Run() override {
    const size_t length = input().sizes.back();
    ForEachTileOfRows([&](size_t first, size_t count) {
      for (size_t at = first; at < first + count; at += length)
        Normalize({input().codes() + at, length}, output().codes() + at);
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

StepOr MakeFloatSoftmaxStep(const Layer& layer, Wiring wiring) {
  return std::make_unique<FloatSoftmaxStep>(std::move(wiring), layer);
}

std::unique_ptr<Activation> MakeSoftmaxActivation(const Layer& layer, const Operand& output) {
  return std::make_unique<FloatSoftmax>(layer, output);
}

StepOr MakeStep(const schema::Softmax& /*op*/, const Layer& layer, Wiring wiring) {
  return std::make_unique<SoftmaxStep>(std::move(wiring), layer);
}

}  // namespace tare::runtime::kernels
