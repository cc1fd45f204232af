#include "sdk/runtime/kernels/x86/pack.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>

#include "sdk/arith/wide_vectors.h"

namespace tare::x86 {
namespace {

// `from` is the first of `channels` rows of weights.
template <size_t kPack>
void PackDensePanel(const Layer& layer, const int8_t* from, size_t channels, size_t width,
                    int8_t* to) {
  const size_t line = layer.window.width.size * layer.input_channels;
  const size_t depth = layer.runs * line;
  // Rows of a power of two in length share a few cache sets, so few are read at a time.
  constexpr size_t kTogether = 8;
  for (size_t run = 0; run < layer.runs; ++run, from += line, to += RoundUp(line, kPack) * width) {
    for (size_t first = 0; first < channels; first += kTogether) {
      const size_t end = std::min(first + kTogether, channels);
      size_t i = 0;
      for (; i + kPack <= line; i += kPack) {
        for (size_t c = first; c < end; ++c) {
          std::memcpy(to + i * width + c * kPack, from + c * depth + i, kPack);
        }
      }
      for (size_t c = first; c < end && i < line; ++c) {
        std::copy_n(from + c * depth + i, line - i, to + i * width + c * kPack);
      }
    }
  }
}

void PackDepthwisePanel(const Layer& layer, const int8_t* from, size_t channels, size_t width,
                        size_t pack, int8_t* to) {
  const size_t columns = layer.run_packs;
  const size_t taps = layer.window.height.size * columns;
  for (size_t tap = 0; tap < taps; ++tap) {
    const size_t y = tap / columns;
    int8_t* place = to + (y / pack * columns + tap % columns) * width * pack + y % pack;
    for (size_t c = 0; c < channels; ++c) place[c * pack] = from[c * taps + tap];
  }
}

}  // namespace

Layer LayOut(const ConvSpec& spec, const Packing& packing) {
  const size_t lines = spec.window.height.size;
  const size_t columns = spec.window.width.size;
  const size_t runs = spec.is_depthwise ? DivideUp(lines, packing.pack) : lines;
  const size_t run_packs =
      spec.is_depthwise ? columns : DivideUp(columns * spec.input_channels, packing.pack);
  return {.window = spec.window,
          .is_depthwise = spec.is_depthwise,
          .input_channels = spec.input_channels,
          .output_channels = spec.output_channels,
          .padded_channels = RoundUp(spec.output_channels, packing.channel_step),
          .panel_width = packing.panel_width,
          .runs = runs,
          .run_packs = run_packs,
          .bytes_per_channel = runs * run_packs * packing.pack,
          .input_zero_point = spec.input_zero_point,
          .output = spec.output,
          .float_bounds = spec.float_bounds};
}

Layer Pack(const ConvSpec& spec, const Packing& packing, const runtime::MemoryBudget& budget) {
  Layer layer = LayOut(spec, packing);
  layer.weights = budget.AllocateWeights(layer.padded_channels * layer.bytes_per_channel);
  if (layer.weights == nullptr) return layer;

  const auto padded = [&]<typename T>(std::span<const T> values) {
    std::vector<T> copy(layer.padded_channels);
    std::ranges::copy(values, copy.begin());
    return copy;
  };
  layer.start = padded(spec.bias);
  layer.multipliers = padded(spec.multipliers);
  const bool writes_floats = !spec.float_bias.empty();
  if (writes_floats) {
    layer.float_bias = padded(spec.float_bias);
    layer.weight_sums.resize(layer.padded_channels);
  }

  const size_t depth = spec.weights.size() / spec.output_channels;
  // Unsigned, since a sum may wrap around on its way.
  const uint32_t staged_zero = packing.adds_128 ? spec.input_zero_point + 128 : 0;
  for (size_t first = 0; first < spec.output_channels; first += layer.panel_width) {
    const size_t channels = std::min(layer.panel_width, spec.output_channels - first);
    const size_t width = RoundUp(channels, packing.channel_step);
    const int8_t* from = &spec.weights[first * depth];
    auto* to = reinterpret_cast<int8_t*>(layer.weights.get()) + first * layer.bytes_per_channel;
    std::fill_n(to, width * layer.bytes_per_channel, 0);
    if (spec.is_depthwise) {
      PackDepthwisePanel(layer, from, channels, width, packing.pack, to);
    } else {
      (packing.pack == 4 ? PackDensePanel<4> : PackDensePanel<2>)(layer, from, channels, width, to);
    }
    if (staged_zero == 0 && !writes_floats) continue;
    for (size_t c = first; c < first + channels; ++c, from += depth) {
      const int32_t sum = WithWideVectors([=] { return std::accumulate(from, from + depth, 0); });
      layer.start[c] = static_cast<int32_t>(layer.start[c] - staged_zero * sum);
      if (writes_floats) layer.weight_sums[c] = sum;
    }
  }
  return layer;
}

}  // namespace tare::x86
