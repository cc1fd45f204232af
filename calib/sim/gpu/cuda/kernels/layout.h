// Which packs each thread takes. That depends on the shape alone, never on the GPU, so every
// GPU adds in the same order.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_LAYOUT_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_LAYOUT_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"

namespace tare::cuda {

// About twice what the largest GPUs hold at once. Past it, threads take more packs.
inline constexpr int64_t kMostBlocks = 2048;
// Spreads the cost of a thread's parameters and of a block's reduction.
inline constexpr int64_t kLeastPacksPerThread = 4;
inline constexpr int kLanesPerBlock = kThreads * kLanes;

constexpr int64_t DivideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Divides numbers below 2^31 by multiplying, since a GPU has no instruction for it.
class Divisor {
 public:
  constexpr explicit Divisor(int64_t divisor)
      : divisor_(static_cast<int32_t>(std::max<int64_t>(divisor, 1))),
        shift_(31 + std::bit_width(static_cast<uint32_t>(divisor_ - 1))),
        factor_(static_cast<uint32_t>(DivideUp(int64_t{1} << shift_, divisor_))) {}

  constexpr int32_t Quotient(int32_t number) const {
    return static_cast<int32_t>(uint64_t{factor_} * static_cast<uint32_t>(number) >> shift_);
  }
  // Returns the remainder, and leaves the quotient in `number`.
  constexpr int32_t Split(int32_t& number) const {
    const int32_t whole = number;
    number = Quotient(whole);
    return whole - number * divisor_;
  }

 private:
  int32_t divisor_;
  uint32_t shift_;
  uint32_t factor_;
};

// At least one, so that an empty sum is written too.
constexpr int64_t BlocksFor(int64_t count, int lanes, int64_t most) {
  return std::clamp<int64_t>(DivideUp(count, kLeastPacksPerThread * kThreads * lanes), 1, most);
}

// A thread's packs start at first, first + stride and so on, short of `count`.
struct Walk {
  int64_t first;
  int64_t stride;
  int64_t count;
};

template <typename Visit>
TARE_DEVICE void VisitValues(const float* values, const Walk& walk, const Visit& visit) {
  // With no stores under way, it takes several loads at once to keep the memory busy.
  constexpr int kAtOnce = 4;
  for (int64_t at = walk.first; at < walk.count; at += kAtOnce * walk.stride) {
    Pack<float> packs[kAtOnce];
    TARE_UNROLL
    for (int p = 0; p < kAtOnce; ++p) packs[p] = Load(values, at + p * walk.stride, walk.count);
    TARE_UNROLL
    for (int p = 0; p < kAtOnce; ++p) {
      const int64_t left = walk.count - (at + p * walk.stride);
      TARE_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        if (i < left) visit(packs[p].lane[i]);
      }
    }
  }
}

// For rows that have their own parameters or results. A block stays within one row.
class RowLayout {
 public:
  RowLayout(int64_t rows, int64_t depth, int lanes = kLanes, int64_t most_blocks = kMostBlocks)
      : rows_(rows),
        depth_(depth),
        lanes_(lanes),
        blocks_per_row_(
            BlocksFor(depth, lanes, DivideUp(most_blocks, std::max<int64_t>(rows, 1)))) {}

  constexpr int64_t blocks() const { return rows_ * blocks_per_row_; }
  constexpr int64_t blocks_per_row() const { return blocks_per_row_; }
  constexpr int64_t RowOf(Thread thread) const { return thread.block / blocks_per_row_; }
  // From the start of its row.
  constexpr Walk WalkOf(Thread thread) const {
    return {(thread.block % blocks_per_row_ * kThreads + thread.index) * lanes_,
            blocks_per_row_ * kThreads * lanes_, depth_};
  }

 private:
  int64_t rows_;
  int64_t depth_;
  int lanes_;
  int64_t blocks_per_row_;
};

// For channels on the last axis. The stride is a whole number of rows, so each lane of a thread
// stays with one channel, and keeps its parameters and its sum in registers.
class ChannelLayout {
 public:
  ChannelLayout(int64_t rows, int64_t channels)
      : count_(rows * channels), channels_(std::max<int64_t>(channels, 1)), divisor_(channels) {
    const int64_t period = std::lcm<int64_t>(channels_, kLanes);
    stride_ = DivideUp(BlocksFor(count_, kLanes, kMostBlocks) * kLanesPerBlock, period) * period;
  }

  constexpr int64_t blocks() const { return DivideUp(stride_, kLanesPerBlock); }
  // How many different channels a block has. Its lane i has the same one as lane i % slots().
  constexpr int slots() const {
    return channels_ < kLanesPerBlock ? static_cast<int>(channels_) : kLanesPerBlock;
  }
  // At least slots() if the block does not have the channel.
  constexpr int64_t SlotOf(int64_t channel, int64_t block) const {
    const int64_t slot = channel - ChannelOf(block * kLanesPerBlock);
    return slot < 0 ? slot + channels_ : slot;
  }
  // For the elements of the first stride.
  constexpr int32_t ChannelOf(int64_t element) const {
    auto number = static_cast<int32_t>(element);
    return divisor_.Split(number);
  }
  constexpr Walk WalkOf(Thread thread) const {
    const int64_t first = (thread.block * kThreads + thread.index) * kLanes;
    return {first, stride_, first < stride_ ? count_ : 0};
  }

 private:
  int64_t count_;
  int64_t channels_;
  Divisor divisor_;
  int64_t stride_;
};

// The first channel of a pack, and its pixel.
struct Place {
  // Counted through all images.
  int32_t pixel;
  int32_t image;
  int32_t row;
  int32_t column;
  int32_t channel;
};

// For a tensor of [images, height, width, channels], whose packs each stay within one pixel.
class PixelLayout {
 public:
  PixelLayout(int64_t images, int64_t height, int64_t width, int64_t channels, int lanes)
      : packs_(images * height * width * DivideUp(channels, lanes)),
        lanes_(lanes),
        height_(height),
        width_(width),
        packs_per_pixel_(DivideUp(channels, lanes)) {}

  constexpr int64_t blocks() const { return DivideUp(packs_, kPacksPerThread * kThreads); }

  // Calls visit(place) for each of a thread's packs.
  TARE_DEVICE void ForEach(Thread thread, const auto& visit) const {
    for (int turn = 0; turn < kPacksPerThread; ++turn) {
      const int64_t pack = (thread.block * kPacksPerThread + turn) * kThreads + thread.index;
      if (pack >= packs_) return;
      Place place{static_cast<int32_t>(pack)};
      place.channel = packs_per_pixel_.Split(place.pixel) * lanes_;
      place.image = place.pixel;
      place.column = width_.Split(place.image);
      place.row = height_.Split(place.image);
      visit(place);
    }
  }

 private:
  static constexpr int kPacksPerThread = 2;

  int64_t packs_;
  int lanes_;
  Divisor height_;
  Divisor width_;
  Divisor packs_per_pixel_;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_LAYOUT_H_
