#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <type_traits>
#include <utility>

#include "sdk/arith/float_function.h"
#include "sdk/arith/requantize.h"
#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

template <typename T>
struct Maximum {
  using Limits = std::numeric_limits<T>;
  static constexpr T kStart = Limits::has_infinity ? -Limits::infinity() : Limits::min();

  static T Fold(T so_far, T x) {
    if constexpr (Limits::has_quiet_NaN) return InFloat<Function::kMax>(so_far, x);
    return std::max(so_far, x);
  }
  static auto Finisher(int32_t /*taps*/) {
    return [](T maximum) { return maximum; };
  }
};

struct Average {
  static constexpr int32_t kStart = 0;

  static int32_t Fold(int32_t so_far, int32_t code) { return so_far + code; }
  auto Finisher(int32_t taps) const {
    const float multiplier =
        MeanMultiplier(input.scale, output.scale, fixed_count != 0 ? fixed_count : taps);
    return [multiplier, offset = taps * input.zero_point, grid = output](int32_t sum) {
      return Requantize(sum - offset, multiplier, grid);
    };
  }

  AffineParams input;
  AffineParams output;
  // The divisor if padding counts, and otherwise 0.
  int32_t fixed_count;
};

struct FloatAverage {
  static constexpr float kStart = 0;

  static float Fold(float so_far, float x) { return so_far + x; }
  auto Finisher(int32_t taps) const {
    return [count = static_cast<float>(fixed_count != 0 ? fixed_count : taps)](float sum) {
      return sum / count;
    };
  }

  int32_t fixed_count;
};

// Folds the elements under each window, leaving the padding out.
template <typename Element, typename Reduction>
class PoolStep : public Step {
 public:
  PoolStep(Wiring wiring, const Window2d& window, const Reduction& reduction)
      : Step(std::move(wiring)), window_(window), reduction_(reduction) {}

  Status Run() override {
    const Sizes& y = output().sizes;
    ParallelFor(y[0] * y[1], 1, [&](size_t row, size_t /*count*/) {
      for (size_t column = 0; column < y[2]; ++column) {
        for (size_t channel = 0; channel < y[3]; channel += kChannelTile) {
          const size_t channels = std::min(kChannelTile, y[3] - channel);
          WithWideVectors([&] { PoolTile(row, column, channel, channels); });
        }
      }
    });
    return {};
  }

 private:
  static constexpr size_t kChannelTile = 64;

  // `row` counts through all images of the batch.
  void PoolTile(size_t row, size_t column, size_t channel, size_t channels) const {
    const Sizes& x = input().sizes;
    const Sizes& y = output().sizes;
    const Element* image =
        input().template as<Element>() + row / y[1] * x[1] * x[2] * x[3] + channel;
    std::array<std::remove_const_t<decltype(Reduction::kStart)>, kChannelTile> folded{};
    folded.fill(Reduction::kStart);
    int32_t taps = 0;
    for (int32_t i = 0; i < window_.height.size; ++i) {
      const int64_t top = window_.height.Position(static_cast<int64_t>(row % y[1]), i);
      if (top < 0 || std::cmp_greater_equal(top, x[1])) continue;
      for (int32_t j = 0; j < window_.width.size; ++j) {
        const int64_t left = window_.width.Position(static_cast<int64_t>(column), j);
        if (left < 0 || std::cmp_greater_equal(left, x[2])) continue;
        const Element* pixel = image + (top * x[2] + left) * x[3];
        for (size_t c = 0; c < channels; ++c) folded[c] = Reduction::Fold(folded[c], pixel[c]);
        ++taps;
      }
    }
    Element* pooled = output().template as<Element>() + (row * y[2] + column) * y[3] + channel;
    const auto finish = reduction_.Finisher(taps);
    for (size_t c = 0; c < channels; ++c) pooled[c] = static_cast<Element>(finish(folded[c]));
  }

  Window2d window_;
  Reduction reduction_;
};

template <typename Element, typename Reduction>
StepOr MakePool(Wiring wiring, const Window2d& window, const Reduction& reduction) {
  return std::make_unique<PoolStep<Element, Reduction>>(std::move(wiring), window, reduction);
}

}  // namespace

template <typename Element>
StepOr MakeMaxPoolStep(const Layer& layer, Wiring wiring) {
  const Window2d window = format::WindowOf(*layer.node().op_as_MaxPool()->window());
  return MakePool<Element>(std::move(wiring), window, Maximum<Element>{});
}

template <typename Element>
StepOr MakeAveragePoolStep(const Layer& layer, Wiring wiring) {
  const schema::AveragePool& op = *layer.node().op_as_AveragePool();
  const Window2d window = format::WindowOf(*op.window());
  const int32_t fixed_count = op.count_padding() ? window.height.size * window.width.size : 0;
  if constexpr (std::is_same_v<Element, float>) {
    return MakePool<float>(std::move(wiring), window, FloatAverage{fixed_count});
  } else {
    return MakePool<int8_t>(std::move(wiring), window,
                            Average{layer.input_grid(), layer.output_grid(), fixed_count});
  }
}

template StepOr MakeMaxPoolStep<int8_t>(const Layer& layer, Wiring wiring);
template StepOr MakeMaxPoolStep<int16_t>(const Layer& layer, Wiring wiring);
template StepOr MakeMaxPoolStep<float>(const Layer& layer, Wiring wiring);
template StepOr MakeAveragePoolStep<int8_t>(const Layer& layer, Wiring wiring);
template StepOr MakeAveragePoolStep<float>(const Layer& layer, Wiring wiring);

}  // namespace tare::runtime::kernels
