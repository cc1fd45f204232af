// cuDNN compiles a kernel for each shape of depthwise layer, which takes seconds for a model. This
// one also reads the input as codes, and loads each gradient once for both results.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_DEPTHWISE_GRADIENT_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_DEPTHWISE_GRADIENT_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/reduce.h"
#include "calib/sim/gpu/cuda/kernels/windows.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// Along one axis, the inputs that are a stride or a dilation apart all meet the same taps. To such
// a lattice, the window is a plain one: its input i reads output i - j through its tap j.
class Lattice {
 public:
  static constexpr int32_t CountOf(const WindowAxis& window) {
    return window.stride * window.dilation;
  }

  constexpr Lattice(const WindowAxis& window, int32_t first)
      : window_(window),
        first_input_(first),
        first_tap_((first + window.pad_before) % window.stride),
        first_output_((first + window.pad_before) / window.stride) {}

  // Each may lie beyond its axis.
  constexpr uint32_t Input(int32_t i) const { return first_input_ + i * CountOf(window_); }
  constexpr uint32_t Output(int32_t i) const { return first_output_ + i * window_.dilation; }
  constexpr int32_t Tap(int32_t j) const { return first_tap_ + j * window_.stride; }
  // The inverse of Tap, or kNone.
  constexpr int32_t IndexOf(int32_t tap) const {
    return tap % window_.stride == first_tap_ ? tap / window_.stride : Axis::kNone;
  }

 private:
  WindowAxis window_;
  int32_t first_input_;
  int32_t first_tap_;
  int32_t first_output_;
};

// Cuts the rows of each lattice into strips, and deals those out to the slots of its parts. Every
// channel is dealt alike, so the order of its sums does not depend on the width of the packs.
class StripLayout {
 public:
  // Most networks' widths are multiples of it.
  static constexpr int kStrip = 7;
  // A block has this many threads for each slot. With more slots, their sums would not fit in 48
  // KB.
  static constexpr int kPacks = 16;
  static constexpr int kSlots = 15;

  explicit StripLayout(const Sliding& input)
      : StripLayout(input, DivideUp(input.height, Lattice::CountOf(input.window.height)),
                    DivideUp(input.width, int64_t{kStrip} * Lattice::CountOf(input.window.width))) {
  }

  constexpr int32_t parts() const { return lattices_ * parts_of_lattice_; }
  constexpr int32_t LatticeOf(int32_t part) const { return part % lattices_; }

  // Calls visit(place) with the first pixel of each of a slot's strips, counted in its lattice.
  TARE_DEVICE void ForEach(int32_t part, int slot, const auto& visit) const {
    TARE_KEEP_LOOP
    for (uint32_t strip = part / lattices_ * kSlots + slot; strip < count_;
         strip += parts_of_lattice_ * kSlots) {
      Place place{.image = static_cast<int32_t>(strip)};
      place.column = by_strips_of_row_.Split(place.image) * kStrip;
      place.row = by_rows_.Split(place.image);
      visit(place);
    }
  }

 private:
  // For all channels, if a block takes kUsualChannels.
  static constexpr int64_t kUsualBlocks = 512;
  static constexpr int64_t kUsualChannels = 32;

  StripLayout(const Sliding& input, int64_t rows, int64_t strips_of_row)
      : count_(input.images * rows * strips_of_row),
        lattices_(Lattice::CountOf(input.window.height) * Lattice::CountOf(input.window.width)),
        parts_of_lattice_(static_cast<int32_t>(std::max<int64_t>(
            std::min(DivideUp(count_, kSlots),
                     kUsualBlocks / lattices_ / DivideUp(input.channels, kUsualChannels)),
            1))),
        by_strips_of_row_(strips_of_row),
        by_rows_(rows) {}

  uint32_t count_;
  int32_t lattices_;
  int32_t parts_of_lattice_;
  Divisor by_strips_of_row_;
  Divisor by_rows_;
};

// For lattices with up to `side` taps along each axis. A thread keeps the weights of its channels,
// and their gradients, in registers.
template <typename Gradient, int side, int lanes>
struct DepthwiseGradientKernel {
  static constexpr int kStrip = StripLayout::kStrip;
  static constexpr int kSpan = kStrip + side - 1;
  static constexpr int kChannels = StripLayout::kPacks * lanes;
  struct Shared {
    float sums[StripLayout::kSlots][side][side][kChannels];
  };
  static constexpr int kPhases = 2;
  using ByTap = float[side][side][lanes];

  DepthwiseGradientPass<Gradient> pass;
  Windows windows;
  StripLayout layout;
  Divisor by_blocks_of_part;
  // [parts, channels, taps]
  float* parts;

  // What a block works on.
  struct Task {
    int32_t part;
    int32_t first_channel;
    Lattice rows;
    Lattice columns;
  };

  TARE_DEVICE void Run(int phase, Thread thread, Shared& shared) const {
    const Task task = TaskOf(thread);
    if (phase == 1) return AddSlots(task, thread, shared);

    const int slot = thread.index / StripLayout::kPacks;
    const int offset = thread.index % StripLayout::kPacks * lanes;
    const int32_t channel = task.first_channel + offset;
    if (slot >= StripLayout::kSlots || channel >= pass.input.channels) return;
    ByTap weights = {};
    ByTap sums = {};
    LoadWeights(task, channel, weights);
    layout.ForEach(task.part, slot, [&](Place place) {
      place.channel = channel;
      if (windows.rows.Holds(task.rows.Input(place.row))) TakeStrip(task, place, weights, sums);
    });
    TARE_UNROLL
    for (int tap = 0; tap < side * side; ++tap) {
      TARE_UNROLL
      for (int i = 0; i < lanes; ++i)
        shared.sums[slot][tap / side][tap % side][offset + i] = sums[tap / side][tap % side][i];
    }
  }

  TARE_DEVICE Task TaskOf(Thread thread) const {
    const Window2d& window = pass.input.window;
    auto part = static_cast<int32_t>(thread.block);
    const int32_t first_channel = by_blocks_of_part.Split(part) * kChannels;
    const int32_t lattice = layout.LatticeOf(part);
    const int32_t across = Lattice::CountOf(window.width);
    return {
        part, first_channel, {window.height, lattice / across}, {window.width, lattice % across}};
  }

  // Taps that the window lacks stay 0.
  TARE_DEVICE void LoadWeights(const Task& task, int32_t channel, ByTap& weights) const {
    TARE_UNROLL
    for (int tap = 0; tap < side * side; ++tap) {
      const int32_t row = task.rows.Tap(tap / side);
      const int32_t column = task.columns.Tap(tap % side);
      if (row >= windows.rows.taps() || column >= windows.columns.taps()) continue;
      const auto codes =
          LoadWords<lanes>(ElementOf(pass.weights, row * windows.columns.taps() + column,
                                     pass.input.channels, channel))
              .Lanes();
      TARE_UNROLL
      for (int i = 0; i < lanes; ++i) weights[tap / side][tap % side][i] = codes.lane[i];
    }
  }

  TARE_DEVICE void TakeStrip(const Task& task, const Place& place, const ByTap& weights,
                             ByTap& sums) const {
    const int32_t channels = pass.input.channels;
    const uint32_t line = windows.InputPixel(place.image, task.rows.Input(place.row), 0);
    Words<int8_t, lanes> codes[kStrip];
    TARE_UNROLL
    for (int p = 0; p < kStrip; ++p) {
      const uint32_t column = task.columns.Input(place.column + p);
      codes[p] = LoadOr<lanes>(pass.codes, (line + column) * channels + place.channel,
                               windows.columns.Holds(column), InEveryByte(pass.zero_point));
    }
    float of_inputs[kStrip][lanes] = {};
    TARE_UNROLL
    for (int r = 0; r < side; ++r) {
      Words<Gradient, lanes> gradients[kSpan];
      LoadRow(task, place, task.rows.Output(place.row - r), gradients);
      TARE_UNROLL
      for (int at = 0; at < kStrip * side; ++at) {
        const int p = at / side;
        const int c = at % side;
        TARE_UNROLL
        for (int i = 0; i < lanes; ++i) {
          const auto centered = static_cast<float>(codes[p].Lanes().lane[i] - pass.zero_point);
          const float gradient = gradients[p - c + side - 1].FloatAt(i);
          of_inputs[p][i] = std::fma(gradient, weights[r][c][i], of_inputs[p][i]);
          sums[r][c][i] = std::fma(gradient, centered, sums[r][c][i]);
        }
      }
    }
    TARE_UNROLL
    for (int p = 0; p < kStrip; ++p) {
      const uint32_t column = task.columns.Input(place.column + p);
      if (!windows.columns.Holds(column)) break;
      StoreWhole(Rounded<Gradient>(of_inputs[p]),
                 ElementOf(pass.input_gradient, line + column, channels, place.channel));
    }
  }

  TARE_DEVICE void LoadRow(const Task& task, const Place& place, uint32_t row,
                           Words<Gradient, lanes> (&gradients)[kSpan]) const {
    const uint32_t channels = pass.input.channels;
    const uint32_t start = windows.OutputPixel(place.image, row, 0) * channels + place.channel;
    TARE_UNROLL
    for (int i = 0; i < kSpan; ++i) {
      const uint32_t column = task.columns.Output(place.column + i - (side - 1));
      const bool exists = windows.rows.HasOutput(row) & windows.columns.HasOutput(column);
      gradients[i] = {};
      if (exists) gradients[i] = LoadWords<lanes>(pass.gradient + (start + column * channels));
    }
  }

  TARE_DEVICE void AddSlots(const Task& task, Thread thread, const Shared& shared) const {
    const int32_t taps = windows.rows.taps() * windows.columns.taps();
    for (int i = thread.index; i < kChannels * taps; i += kThreads) {
      const int32_t channel = task.first_channel + i % kChannels;
      const int32_t tap = i / kChannels;
      if (channel >= pass.input.channels) continue;
      const int32_t r = task.rows.IndexOf(tap / windows.columns.taps());
      const int32_t c = task.columns.IndexOf(tap % windows.columns.taps());
      float sum = 0.0f;
      if (r != Axis::kNone && c != Axis::kNone) {
        for (const auto& of_slot : shared.sums) sum += of_slot[r][c][i % kChannels];
      }
      parts[(int64_t{task.part} * pass.input.channels + channel) * taps + tap] = sum;
    }
  }
};

template <typename Gradient, typename Launch>
void Schedule(const DepthwiseGradientPass<Gradient>& pass, float* scratch, Launch& launch) {
  const Sliding& input = pass.input;
  const StripLayout layout(input);
  const int64_t taps = std::max(DivideUp(input.window.height.size, input.window.height.stride),
                                DivideUp(input.window.width.size, input.window.width.stride));
  const auto launch_if_fits = [&]<int side, int lanes>() {
    if (taps > side || !HasWholePacks<lanes>(input.channels, pass.codes, pass.weights,
                                             pass.gradient, pass.input_gradient)) {
      return false;
    }
    using Kernel = DepthwiseGradientKernel<Gradient, side, lanes>;
    const int64_t blocks_of_part = DivideUp(input.channels, Kernel::kChannels);
    launch(Kernel{pass, Windows(input), layout, Divisor(blocks_of_part), scratch},
           layout.parts() * blocks_of_part);
    return true;
  };
  if (!launch_if_fits.template operator()<2, 2>() && !launch_if_fits.template operator()<3, 2>() &&
      !launch_if_fits.template operator()<5, 2>()) {
    launch_if_fits.template operator()<DepthwiseGradientPass<Gradient>::kLargestSide, 1>();
  }
  ScheduleColumnSums(scratch, layout.parts(), input.channels * input.Taps(), pass.weight_gradient,
                     launch);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_DEPTHWISE_GRADIENT_H_
