#include <memory>
#include <utility>

#include "sdk/arith/requantize.h"
#include "sdk/arith/sampling.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

class BilinearStep : public Step {
 public:
  BilinearStep(Wiring wiring, const schema::Sampling& sampling, const Layer& layer)
      : Step(std::move(wiring)),
        rows_(format::AxisOf(sampling.rows())),
        columns_(format::AxisOf(sampling.columns())) {
    if (!layer.is_int8()) return;
    grid_ = layer.output_grid();
    offset_ = layer.input_grid().zero_point * kWhole;
    multiplier_ = MeanMultiplier(layer.input_grid().scale, grid_.scale, kWhole);
  }

  Status Run() override {
    ParallelFor(output().sizes[0] * output().sizes[1], 1,
                [this](size_t row, size_t /*count*/) { BlendRow(row); });
    return {};
  }

 private:
  static constexpr int32_t kWhole = kBilinearOne * kBilinearOne;

  // Where four pixels start in the input, and one in the output.
  struct Pixels {
    size_t top_left, top_right, bottom_left, bottom_right, result;
  };

  // `row` counts through all images of the batch.
  void BlendRow(size_t row) const {
    const Sizes& x = input().sizes;
    const Sizes& y = output().sizes;
    const Neighbours down = rows_.Around(row % y[1], x[1], y[1]);
    for (size_t column = 0; column < y[2]; ++column) {
      const Neighbours across = columns_.Around(column, x[2], y[2]);
      const auto at = [&](size_t i, size_t j) {
        return ((row / y[1] * x[1] + i) * x[2] + j) * x[3];
      };
      const Pixels pixels{at(down.first, across.first), at(down.first, across.second),
                          at(down.second, across.first), at(down.second, across.second),
                          (row * y[2] + column) * y[3]};
      if (output().is_float()) {
        BlendFloats(pixels, static_cast<float>(down.fraction), static_cast<float>(across.fraction));
      } else {
        BlendCodes(pixels, down.Weight(), across.Weight());
      }
    }
  }

  void BlendFloats(const Pixels& at, float down, float across) const {
    const float* x = input().floats();
    for (size_t c = 0; c < output().sizes[3]; ++c) {
      const float top = x[at.top_left + c] * (1 - across) + x[at.top_right + c] * across;
      const float bottom = x[at.bottom_left + c] * (1 - across) + x[at.bottom_right + c] * across;
      output().floats()[at.result + c] = top * (1 - down) + bottom * down;
    }
  }

  // Copies of all that it reads, or the stores of bytes would keep the loop from vectorizing.
  void BlendCodes(Pixels at, int32_t down, int32_t across) const {
    const int8_t* __restrict x = input().codes();
    int8_t* __restrict y = output().codes() + at.result;
    const AffineParams grid = grid_;
    const int32_t offset = offset_;
    const float multiplier = multiplier_;
    for (size_t c = 0, channels = output().sizes[3]; c < channels; ++c) {
      const int32_t top =
          x[at.top_left + c] * (kBilinearOne - across) + x[at.top_right + c] * across;
      const int32_t bottom =
          x[at.bottom_left + c] * (kBilinearOne - across) + x[at.bottom_right + c] * across;
      const int32_t sum = top * (kBilinearOne - down) + bottom * down - offset;
      y[c] = static_cast<int8_t>(Requantize(sum, multiplier, grid));
    }
  }

  ResizeAxis rows_;
  ResizeAxis columns_;
  AffineParams grid_;
  int32_t offset_ = 0;
  float multiplier_ = 0;
};

}  // namespace

StepOr MakeStep(const schema::ResizeBilinear& op, const Layer& layer, Wiring wiring) {
  return std::make_unique<BilinearStep>(std::move(wiring), *op.sampling(), layer);
}

}  // namespace tare::runtime::kernels
