// Which packs each thread takes. That depends on the shape alone, never on the GPU, so every
// GPU adds in the same order.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_LAYOUT_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_LAYOUT_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <utility>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"

namespace tare::cuda {

// About twice what the largest GPUs hold at once. Past it, threads take more packs.
inline constexpr int64_t kMostBlocks = 2048;
// Spreads the cost of a thread's parameters and of a block's reduction.
inline constexpr int64_t kLeastPacksPerThread = 4;
// How many a thread loads before it uses one.
inline constexpr int kPacksAtOnce = 2;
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
  // Returns the remainder, and leaves the quotient in `number`. Both mean nothing if it is
  // negative.
  constexpr int32_t Split(int32_t& number) const {
    const auto whole = static_cast<uint32_t>(number);
    number = Quotient(number);
    return static_cast<int32_t>(whole - static_cast<uint32_t>(number) * divisor_);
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

// Calls use(at, a pack of each tensor) along the walk. It takes several loads at once to keep the
// memory busy.
template <int lanes, int at_once = kPacksAtOnce, typename Use, typename... T>
TARE_DEVICE void ForEachPack(const Walk& walk, const Use& use, const T*... tensors) {
  for (int64_t at = walk.first; at < walk.count; at += at_once * walk.stride) {
    const auto fetch = [&](int turn) {
      return [&use, from = at + turn * walk.stride,
              ... words = Fetch<lanes>(tensors, at + turn * walk.stride, walk.count)] {
        use(from, words.Lanes()...);
      };
    };
    [&]<int... turn>(std::integer_sequence<int, turn...>) {
      const decltype(fetch(0)) fetched[] = {fetch(turn)...};
      ((at + turn * walk.stride < walk.count ? fetched[turn]() : void()), ...);
    }(std::make_integer_sequence<int, at_once>());
  }
}

template <typename Visit>
TARE_DEVICE void VisitValues(const float* values, const Walk& walk, const Visit& visit) {
  const auto use = [&](int64_t at, const Pack<float>& pack) {
    TARE_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      if (i < walk.count - at) visit(pack.lane[i]);
    }
  };
  // More than usual, since no stores are under way.
  ForEachPack<kLanes, 4>(walk, use, values);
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

  // For a kernel without a reduction. Many short blocks keep the GPU full to the end.
  static RowLayout Streaming(int64_t rows, int64_t depth, int lanes = kLanes) {
    RowLayout layout(rows, depth, lanes);
    layout.blocks_per_row_ = DivideUp(depth, int64_t{kPacksAtOnce} * kThreads * lanes);
    return layout;
  }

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
  PixelLayout(int64_t images, int64_t height, int64_t width, int64_t channels, int lanes,
              int packs_per_thread = 1)
      : packs_(images * height * width * DivideUp(channels, lanes)),
        packs_per_thread_(packs_per_thread),
        lanes_(lanes),
        height_(height),
        width_(width),
        packs_per_pixel_(DivideUp(channels, lanes)) {}

  constexpr int64_t blocks() const {
    return DivideUp(packs_, int64_t{packs_per_thread_} * kThreads);
  }

  // With one pack for each thread: calls visit(place), if the thread has one.
  TARE_DEVICE void ForEach(Thread thread, const auto& visit) const {
    if (Has(thread, 0)) visit(PlaceOf(thread, 0));
  }

  // With kPacksAtOnce: calls load(place) for each, and only then store(place, what was loaded).
  TARE_DEVICE void ForEach(Thread thread, const auto& load, const auto& store) const {
    decltype(load(Place())) loaded[kPacksAtOnce] = {};
    TARE_UNROLL
    for (int turn = 0; turn < kPacksAtOnce; ++turn) {
      if (Has(thread, turn)) loaded[turn] = load(PlaceOf(thread, turn));
    }
    TARE_UNROLL
    for (int turn = 0; turn < kPacksAtOnce; ++turn) {
      if (Has(thread, turn)) store(PlaceOf(thread, turn), loaded[turn]);
    }
  }

 private:
  constexpr uint32_t PackOf(Thread thread, int turn) const {
    return (static_cast<uint32_t>(thread.block) * packs_per_thread_ + turn) * kThreads +
           thread.index;
  }
  constexpr bool Has(Thread thread, int turn) const { return PackOf(thread, turn) < packs_; }
  constexpr Place PlaceOf(Thread thread, int turn) const {
    Place place{static_cast<int32_t>(PackOf(thread, turn))};
    place.channel = packs_per_pixel_.Split(place.pixel) * lanes_;
    place.image = place.pixel;
    place.column = width_.Split(place.image);
    place.row = height_.Split(place.image);
    return place;
  }

  uint32_t packs_;
  int packs_per_thread_;
  int lanes_;
  Divisor height_;
  Divisor width_;
  Divisor packs_per_pixel_;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_LAYOUT_H_
