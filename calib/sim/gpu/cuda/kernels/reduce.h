// Reductions in a fixed order: within each thread, in two rounds within each block, and then over
// the blocks in a second kernel.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_REDUCE_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_REDUCE_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// For each, zeros change nothing.
constexpr int32_t Merge(int32_t a, int32_t b) { return a + b; }
constexpr float Merge(float a, float b) { return a + b; }
constexpr Extremes Merge(Extremes a, Extremes b) {
  return {b.min < a.min ? b.min : a.min, b.max > a.max ? b.max : a.max};
}

// Two rounds of this many merge all of a block's threads.
inline constexpr int kFanIn = 16;
static_assert(kFanIn * kFanIn == kThreads);

// One round, which takes one phase: leaves the first `count` values merged into the first `width`.
template <typename Value>
TARE_DEVICE void Fold(Value* values, int count, int width, Thread thread) {
  for (int first = thread.index; first < width; first += kThreads) {
    Value value = values[first];
    for (int i = first + width; i < count; i += width) value = Merge(value, values[i]);
    values[first] = value;
  }
}

// Merges what `share` returns for each thread of a block, and calls finish(block, result).
template <typename Value, typename Share, typename Finish>
struct ReduceKernel {
  struct Shared {
    Value values[kThreads];
  };
  static constexpr int kPhases = 3;

  Share share;
  Finish finish;

  TARE_DEVICE void Run(int phase, Thread thread, Shared& shared) const {
    if (phase == 0) {
      shared.values[thread.index] = share(thread);
    } else if (phase == 1) {
      Fold(shared.values, kThreads, kFanIn, thread);
    } else if (thread.index == 0) {
      Fold(shared.values, kFanIn, 1, thread);
      finish(thread.block, shared.values[0]);
    }
  }
};

template <typename Value>
struct StoreByBlock {
  Value* results;

  TARE_DEVICE void operator()(int64_t block, Value value) const { results[block] = value; }
};

template <typename Value, typename Share>
using StoringKernel = ReduceKernel<Value, Share, StoreByBlock<Value>>;

template <typename Value>
struct ShareOfParts {
  const Value* parts;
  int64_t parts_per_block;

  TARE_DEVICE Value operator()(Thread thread) const {
    Value value{};
    for (int64_t i = thread.index; i < parts_per_block; i += kThreads) {
      value = Merge(value, parts[thread.block * parts_per_block + i]);
    }
    return value;
  }
};

// Each of `count` results merges `parts_each` neighbouring parts.
template <typename Value, typename Launch>
void ScheduleMerge(const Value* parts, int64_t parts_each, Value* results, int64_t count,
                   Launch& launch) {
  launch(StoringKernel<Value, ShareOfParts<Value>>{{parts, parts_each}, {results}}, count);
}

// Each of `count` results merges the shares of `blocks_each` neighbouring blocks.
template <typename Value, typename Share, typename Launch>
void ScheduleReduction(const Share& share, int64_t blocks_each, Value* results, int64_t count,
                       float* scratch, Launch& launch) {
  Value* by_block = blocks_each == 1 ? results : reinterpret_cast<Value*>(scratch);
  launch(StoringKernel<Value, Share>{share, {by_block}}, count * blocks_each);
  if (blocks_each != 1) ScheduleMerge(by_block, blocks_each, results, count, launch);
}

// A block takes a few columns, and its threads share their rows.
struct ColumnSumKernel {
  static constexpr int kColumns = 16;
  static constexpr int kSlices = kThreads / kColumns;
  struct Shared {
    float sums[kSlices][kColumns];
  };
  static constexpr int kPhases = 2;

  const float* values;
  int64_t rows;
  int64_t columns;
  float* totals;

  TARE_DEVICE void Run(int phase, Thread thread, Shared& shared) const {
    const int slice = thread.index / kColumns;
    const int offset = thread.index % kColumns;
    const int64_t column = thread.block * kColumns + offset;
    if (column >= columns) return;
    float sum = 0.0f;
    if (phase == 0) {
      for (int64_t row = slice; row < rows; row += kSlices) sum += values[row * columns + column];
      shared.sums[slice][offset] = sum;
    } else if (slice == 0) {
      for (const auto& of_slice : shared.sums) sum += of_slice[offset];
      totals[column] = sum;
    }
  }
};

template <typename Launch>
void ScheduleColumnSums(const float* values, int64_t rows, int64_t columns, float* totals,
                        Launch& launch) {
  launch(ColumnSumKernel{values, rows, columns, totals},
         DivideUp(columns, ColumnSumKernel::kColumns));
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_REDUCE_H_
