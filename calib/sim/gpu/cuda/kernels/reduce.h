// Reductions in a fixed order: within each thread, by a tree within each block, and then over the
// blocks in a second kernel.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_REDUCE_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_REDUCE_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// For each, zeros change nothing.
constexpr int32_t Merge(int32_t a, int32_t b) { return a + b; }
constexpr float Merge(float a, float b) { return a + b; }
constexpr Extremes Merge(Extremes a, Extremes b) {
  return {b.min < a.min ? b.min : a.min, b.max > a.max ? b.max : a.max};
}

// One level of a tree, which takes one phase: merges value i + distance into value i.
template <typename Value, int size>
TARE_DEVICE void Fold(Value (&values)[size], int distance, Thread thread) {
  for (int i = thread.index; i < distance && i + distance < size; i += kThreads) {
    values[i] = Merge(values[i], values[i + distance]);
  }
}

// Merges what `share` returns for each thread of a block, and calls finish(block, result).
template <typename Value, typename Share, typename Finish>
struct ReduceKernel {
  struct Shared {
    Value values[kThreads];
  };
  static constexpr int kPhases = kLogThreads + 2;

  Share share;
  Finish finish;

  TARE_DEVICE void Run(int phase, Thread thread, Shared& shared) const {
    if (phase == 0) {
      shared.values[thread.index] = share(thread);
    } else if (phase <= kLogThreads) {
      Fold(shared.values, kThreads >> phase, thread);
    } else if (thread.index == 0) {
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

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_REDUCE_H_
