#include "models/importing/conv_transpose.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "models/importing/indexing.h"
#include "models/importing/movement.h"
#include "sdk/arith/limits.h"

namespace tare::importing {
namespace {

int64_t FloorDivide(int64_t a, int64_t b) { return (a / b) - static_cast<int64_t>(a % b < 0); }

// One axis of the plain convolution.
struct Phased {
  // Where a tap of the transposed convolution goes.
  struct Place {
    int64_t phase;
    int64_t tap;
  };

  WindowAxis window;
  std::vector<Place> places;
  // Of the interleaved result.
  SliceAxis kept;
};

// Output o is phase (o + shift) % stride at position (o + shift) / stride.
Phased WithShift(const WindowAxis& source, int64_t shift) {
  const int64_t stride = source.stride;
  Phased phased;
  // At first, taps count inputs from that position.
  for (int64_t tap = 0; tap < source.size; ++tap) {
    const int64_t reach = (tap * source.dilation) - source.pad_before + shift;
    const int64_t ahead = FloorDivide(reach, stride);
    phased.places.push_back({reach - (ahead * stride), -ahead});
  }
  const int64_t lowest = phased.places.back().tap;
  const int64_t highest = phased.places.front().tap;
  int64_t dilation = 0;
  for (const Phased::Place& place : phased.places)
    dilation = std::gcd(dilation, place.tap - lowest);
  dilation = std::max<int64_t>(dilation, 1);
  for (Phased::Place& place : phased.places) place.tap = (place.tap - lowest) / dilation;

  // The output's size, less the input's times the stride.
  const int64_t excess = source.Extent() - stride - source.pad_before - source.pad_after;
  const int64_t before = std::max<int64_t>(-lowest, 0);
  const int64_t after = std::max<int64_t>(highest - FloorDivide(-excess - shift, stride), 0);
  phased.window = {static_cast<int32_t>(phased.places.front().tap + 1), 1,
                   static_cast<int32_t>(dilation), static_cast<int32_t>(before),
                   static_cast<int32_t>(after)};
  const int64_t start = shift + (stride * (before + lowest));
  const int64_t surplus = (stride * (before + after - highest + lowest)) - start - excess;
  phased.kept = MakeSliceAxis(start, surplus > 0 ? -surplus : INT32_MAX);
  return phased;
}

// Without a shift there is mostly nothing to crop, but the window may be larger.
Phased Phase(const WindowAxis& source) {
  const Phased plain = WithShift(source, 0);
  const Phased aligned = WithShift(
      source, source.pad_before - (FloorDivide(source.pad_before, source.stride) * source.stride));
  return aligned.window.size < plain.window.size ? aligned : plain;
}

}  // namespace

Result<Tensor> EmitConvTranspose(const SourceNode& node, const Conv& op, const Tensor& x,
                                 const Tensor& weights, const Tensor& bias) {
  const Sizes& sizes = weights.literal->shape;
  if (weights.literal->floats() == nullptr || !bias.literal || bias.literal->floats() == nullptr ||
      bias.literal->size() != sizes[0]) {
    return InvalidModel(
        fmt::format("it needs float weights, and a bias for each of {} channels", sizes[0]));
  }
  const auto& [height, width] = op.window;
  if (std::max(height.Extent(), width.Extent()) > kMaxWindowExtent) {
    return Unsupported(fmt::format("its window spans more than {}", kMaxWindowExtent));
  }
  const Phased rows = Phase(height);
  const Phased columns = Phase(width);
  const int64_t phases = int64_t{height.stride} * width.stride;
  // Each group's filters must stay together.
  const BlockOrder order = op.groups == 1 ? BlockOrder::kChannelLast : BlockOrder::kChannelFirst;
  const auto channel = [&](int64_t output, int64_t phase) {
    return op.groups == 1 ? (phase * sizes[0]) + output : (output * phases) + phase;
  };

  const Sizes shape = {sizes[0] * phases, rows.window.size, columns.window.size, sizes[3]};
  TARE_ASSIGN_OR_RETURN(const int64_t count, CheckedCount(shape, /*is_float=*/true));
  std::vector<float> filters(count);
  std::vector<float> biases(shape[0]);
  auto next = weights.literal->floats()->begin();
  for (int64_t output = 0; output < sizes[0]; ++output) {
    for (int64_t phase = 0; phase < phases; ++phase) {
      biases[channel(output, phase)] = (*bias.literal->floats())[output];
    }
    for (const Phased::Place& row : rows.places) {
      for (const Phased::Place& column : columns.places) {
        const int64_t filter = channel(output, (row.phase * width.stride) + column.phase);
        const int64_t tap = (((filter * shape[1]) + row.tap) * shape[2]) + column.tap;
        std::copy_n(next, sizes[3], filters.begin() + (tap * sizes[3]));
        next += sizes[3];
      }
    }
  }
  TARE_ASSIGN_OR_RETURN(Tensor y,
                        node.Emit(Conv{{}, {rows.window, columns.window}, op.groups},
                                  {x, Tensor::Of({shape, std::move(filters)}, weights.name),
                                   Tensor::Of({{shape[0]}, std::move(biases)}, bias.name)}));
  if (phases > 1) {
    TARE_ASSIGN_OR_RETURN(y, EmitBlocks(node, y, height.stride, width.stride, order));
  }
  return EmitSlice(node, y, {{}, rows.kept, columns.kept, {}});
}

}  // namespace tare::importing
