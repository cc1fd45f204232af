#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "sdk/arith/requantize.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

struct Maximum {
  static constexpr int32_t kStart = INT8_MIN;

  static int32_t Fold(int32_t so_far, int32_t code) { return std::max(so_far, code); }
  static auto Finisher(int32_t /*taps*/) {
    return [](int32_t maximum) { return maximum; };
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

// Folds the codes under each window, leaving the padding out.
template <typename Reduction>
class PoolStep : public Step {
 public:
  PoolStep(Wiring wiring, const Window2d& window, const Reduction& reduction)
      : Step(std::move(wiring)), window_(window), reduction_(reduction) {}

  Status Run() override {
    const Sizes& y = output().sizes;
    ParallelFor(y[0] * y[1], 1, [&](size_t row, size_t /*count*/) {
      for (size_t column = 0; column < y[2]; ++column) {
        for (size_t channel = 0; channel < y[3]; channel += kChannelTile) {
          PoolTile(row, column, channel, std::min(kChannelTile, y[3] - channel));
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
    const int8_t* image = input().data + row / y[1] * x[1] * x[2] * x[3] + channel;
    std::array<int32_t, kChannelTile> folded{};
    folded.fill(Reduction::kStart);
    int32_t taps = 0;
    for (int32_t i = 0; i < window_.height.size; ++i) {
      const int64_t top = window_.height.Position(static_cast<int64_t>(row % y[1]), i);
      if (top < 0 || std::cmp_greater_equal(top, x[1])) continue;
      for (int32_t j = 0; j < window_.width.size; ++j) {
        const int64_t left = window_.width.Position(static_cast<int64_t>(column), j);
        if (left < 0 || std::cmp_greater_equal(left, x[2])) continue;
        const int8_t* pixel = image + (top * x[2] + left) * x[3];
        for (size_t c = 0; c < channels; ++c) folded[c] = Reduction::Fold(folded[c], pixel[c]);
        ++taps;
      }
    }
    int8_t* pooled = output().data + (row * y[2] + column) * y[3] + channel;
    const auto finish = reduction_.Finisher(taps);
    for (size_t c = 0; c < channels; ++c) pooled[c] = static_cast<int8_t>(finish(folded[c]));
  }

  Window2d window_;
  Reduction reduction_;
};

}  // namespace

StepOr MakeStep(const schema::MaxPool& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<PoolStep<Maximum>>(std::move(wiring), format::WindowOf(*op.window()),
                                             Maximum{});
}

StepOr MakeStep(const schema::AveragePool& op, const Layer& layer, Wiring wiring) {
  const Window2d window = format::WindowOf(*op.window());
  const Average average{layer.input_grid(), layer.output_grid(),
                        op.count_padding() ? window.height.size * window.width.size : 0};
  return std::make_unique<PoolStep<Average>>(std::move(wiring), window, average);
}

}  // namespace tare::runtime::kernels
