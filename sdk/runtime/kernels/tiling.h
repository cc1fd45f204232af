#ifndef TARE_SDK_RUNTIME_KERNELS_TILING_H_
#define TARE_SDK_RUNTIME_KERNELS_TILING_H_

#include <algorithm>
#include <cstddef>

#include "sdk/runtime/multiples.h"

namespace tare::runtime::kernels {

// Cuts several matrix multiplications of one shape into tasks. Each has a block of rows, which
// stays in the cache, and some panels of columns.
class Tiling {
 public:
  struct Task {
    size_t matrix;
    size_t first_row;
    size_t rows;
    size_t first_panel;
    size_t end_panel;
  };

  Tiling() = default;
  Tiling(size_t matrices, size_t rows, size_t row_bytes, size_t panels, size_t threads)
      : matrices_(matrices), rows_(rows), panels_(panels) {
    constexpr size_t kBlockBytes = 128 << 10;
    // A multiple of most kernels' tiles.
    constexpr size_t kRowStep = 12;
    // Several for each thread, so that they finish together.
    const size_t least_tasks = threads == 1 ? 1 : 4 * threads;
    const size_t most = std::clamp(kBlockBytes / row_bytes, 2 * kRowStep, 16 * kRowStep);
    most_rows_ = std::min(rows, RoundUp(most, kRowStep));
    block_rows_ = RoundUp(DivideUp(rows, DivideUp(rows, most)), kRowStep);
    blocks_ = DivideUp(rows, block_rows_);
    parts_ = std::min(panels, DivideUp(least_tasks, matrices * blocks_));
  }

  size_t tasks() const { return matrices_ * blocks_ * parts_; }
  bool has_whole_rows() const { return parts_ == 1; }
  // No task has more. It never falls as the rows grow.
  size_t most_rows() const { return most_rows_; }

  Task operator[](size_t task) const {
    const size_t part = task % parts_;
    const size_t first_row = task / parts_ % blocks_ * block_rows_;
    return {task / parts_ / blocks_, first_row, std::min(block_rows_, rows_ - first_row),
            part * panels_ / parts_, (part + 1) * panels_ / parts_};
  }

 private:
  size_t matrices_ = 0;
  size_t rows_ = 0;
  size_t panels_ = 0;
  size_t most_rows_ = 0;
  size_t block_rows_ = 1;
  size_t blocks_ = 1;
  size_t parts_ = 1;
};

}  // namespace tare::runtime::kernels

#endif  // TARE_SDK_RUNTIME_KERNELS_TILING_H_
