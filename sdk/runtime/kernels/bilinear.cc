#include <algorithm>
#include <array>
#include <memory>
#include <type_traits>
#include <utility>

#include "sdk/arith/requantize.h"
#include "sdk/arith/sampling.h"
#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/multiples.h"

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
    const Sizes& y = output().sizes;
    // Several pixels, or a part of one.
    const size_t pixels = std::clamp<size_t>(kStrip / y[3], 1, kMostPixels);
    const size_t parts = DivideUp(y[3], kStrip);
    const size_t strips = DivideUp(y[2], pixels) * parts;
    const size_t bands = DivideUp(y[1], kBandRows);
    ParallelFor(y[0] * bands * strips, 1, [&](size_t task, size_t /*count*/) {
      const size_t column = task % strips / parts * pixels;
      const size_t channel = task % parts * kStrip;
      const Tile tile{task / strips / bands,
                      task / strips % bands * kBandRows,
                      column,
                      std::min(pixels, y[2] - column),
                      channel,
                      std::min(kStrip, y[3] - channel)};
      output().is_float() ? Blend<float>(tile) : Blend<int8_t>(tile);
    });
    return {};
  }

 private:
  static constexpr int32_t kWhole = kBilinearOne * kBilinearOne;
  static constexpr size_t kStrip = 1024;
  static constexpr size_t kMostPixels = 256;
  static constexpr size_t kBandRows = 32;

  // Some rows of the output, and in each a run of at most kStrip neighbouring values.
  struct Tile {
    size_t image, row, column, pixels, channel, channels;
  };

  // Where two pixels start in a row of the input, and the weight of the second.
  template <typename Sum>
  struct Pair {
    size_t left;
    size_t right;
    Sum weight;
  };

  template <typename Sum>
  static Sum WeightOf(const Neighbours& neighbours) {
    if constexpr (std::is_same_v<Sum, float>) return static_cast<float>(neighbours.fraction);
    return static_cast<Sum>(neighbours.Weight());
  }

  template <typename Sum>
  static Sum Mix(Sum first, Sum second, Sum weight) {
    constexpr Sum kOne = std::is_same_v<Sum, float> ? 1 : kBilinearOne;
    return first * (kOne - weight) + second * weight;
  }

  // Blends across and then down. Rows of the output that lie between the same two of the input
  // share the first part.
  template <typename Element>
  void Blend(const Tile& tile) const {
    using Sum = std::conditional_t<std::is_same_v<Element, float>, float, int32_t>;
    const Sizes& x = input().sizes;
    const Sizes& y = output().sizes;
    std::array<Pair<Sum>, kMostPixels> pairs;
    for (size_t i = 0; i < tile.pixels; ++i) {
      const Neighbours across = columns_.Around(tile.column + i, x[2], y[2]);
      pairs[i] = {static_cast<size_t>(across.first) * x[3],
                  static_cast<size_t>(across.second) * x[3], WeightOf<Sum>(across)};
    }
    // Neighbouring rows of the input take turns.
    alignas(64) Sum blended[2][kStrip];
    std::array<int64_t, 2> held{-1, -1};
    const auto blend_across = [&](int64_t row) -> const Sum* {
      Sum* sums = blended[row % 2];
      if (std::exchange(held[row % 2], row) == row) return sums;
      const Element* from =
          input().as<Element>() + (tile.image * x[1] + row) * x[2] * x[3] + tile.channel;
      WithWideVectors([=, taps = pairs.data(), pixels = tile.pixels, channels = tile.channels] {
        for (size_t i = 0; i < pixels; ++i) {
          const Pair<Sum> tap = taps[i];
#pragma omp simd
          for (size_t c = 0; c < channels; ++c)
            sums[i * channels + c] = Mix<Sum>(from[tap.left + c], from[tap.right + c], tap.weight);
        }
      });
      return sums;
    };
    for (size_t row = tile.row; row < std::min(tile.row + kBandRows, y[1]); ++row) {
      const Neighbours down = rows_.Around(row, x[1], y[1]);
      const Sum* top = blend_across(down.first);
      const Sum* bottom = blend_across(down.second);
      Element* to = output().as<Element>() +
                    ((tile.image * y[1] + row) * y[2] + tile.column) * y[3] + tile.channel;
      // Copies of all that it reads, or the stores of bytes would keep the loop from vectorizing.
      WithWideVectors([=, weight = WeightOf<Sum>(down), count = tile.pixels * tile.channels,
                       grid = grid_, offset = offset_, multiplier = multiplier_] {
#pragma omp simd
        for (size_t i = 0; i < count; ++i) {
          const Sum sum = Mix(top[i], bottom[i], weight);
          if constexpr (std::is_same_v<Element, float>) {
            to[i] = sum;
          } else {
            to[i] = static_cast<int8_t>(Requantize(sum - offset, multiplier, grid));
          }
        }
      });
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
