// Which packs each thread takes. That depends on the shape alone, never on the card, so every
// card adds in the same order.
#ifndef TARE_CALIB_CUDA_KERNELS_LAYOUT_H_
#define TARE_CALIB_CUDA_KERNELS_LAYOUT_H_

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "calib/cuda/kernels/kernel.h"
#include "calib/cuda/kernels/packs.h"

namespace tare::cuda {

// About twice what the largest cards hold at once. Past it, threads take more packs.
inline constexpr int64_t kMostBlocks = 2048;
// Spreads the cost of a thread's parameters and of a block's reduction.
inline constexpr int64_t kLeastPacksPerThread = 4;
inline constexpr int kLanesPerBlock = kThreads * kLanes;

constexpr int64_t DivideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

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
      : count_(rows * channels), channels_(std::max<int64_t>(channels, 1)) {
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
  constexpr int64_t ChannelOf(int64_t element) const { return element % channels_; }
  constexpr Walk WalkOf(Thread thread) const {
    const int64_t first = (thread.block * kThreads + thread.index) * kLanes;
    return {first, stride_, first < stride_ ? count_ : 0};
  }

 private:
  int64_t count_;
  int64_t channels_;
  int64_t stride_;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_CUDA_KERNELS_LAYOUT_H_
