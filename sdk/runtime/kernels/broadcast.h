#ifndef TARE_SDK_RUNTIME_KERNELS_BROADCAST_H_
#define TARE_SDK_RUNTIME_KERNELS_BROADCAST_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "sdk/runtime/step.h"

namespace tare::runtime::kernels {

// Where a tensor of the sizes `from` has what goes into element `at` of one of the sizes `to`.
size_t BroadcastSource(std::span<const size_t> from, std::span<const size_t> to, size_t at);

// An elementwise step, whose inputs are broadcast as in NumPy.
class BroadcastStep : public Step {
 public:
  using Step::Step;

  Result<size_t> Reshape() override;

 protected:
  static constexpr size_t kMostInputs = 3;

  // Neighbouring elements of the output, over which each input either moves along or repeats one
  // element.
  struct Piece {
    size_t first = 0;
    size_t count = 0;
    // Where each input has the first.
    std::array<size_t, kMostInputs> sources{};
  };

  bool repeats(size_t side) const { return repeats_[side]; }

  // Calls `body(first, length)` on the pool, for tiles that cover the output.
  void ForEachTile(const auto& body) const {
    constexpr size_t kTile = 16384;
    ParallelFor(output().count(), kTile, body);
  }

  // Cuts a tile into pieces of at most `most` elements.
  void ForEachPiece(size_t first, size_t length, size_t most, const auto& body) const {
    for (Piece piece{first}; piece.first < first + length;) {
      const size_t end = std::min(piece.first - piece.first % run_ + run_, first + length);
      for (size_t side = 0; side < inputs().size(); ++side)
        piece.sources[side] = BroadcastSource(input(side).sizes, output().sizes, piece.first);
      for (; piece.first < end; piece.first += piece.count) {
        piece.count = std::min(most, end - piece.first);
        body(piece);
        for (size_t side = 0; side < kMostInputs; ++side)
          piece.sources[side] += repeats_[side] ? 0 : piece.count;
      }
    }
  }

 private:
  // The length of the longest pieces.
  size_t run_ = 1;
  std::array<bool, kMostInputs> repeats_{};
};

}  // namespace tare::runtime::kernels

#endif  // TARE_SDK_RUNTIME_KERNELS_BROADCAST_H_
