#ifndef TARE_SDK_RUNTIME_WEIGHT_POOL_H_
#define TARE_SDK_RUNTIME_WEIGHT_POOL_H_

#include <cstddef>

#include "sdk/runtime/aligned_bytes.h"

namespace tare::runtime {

// Puts a large model's packed weights on huge pages, where the system has them. Decoding one token
// reads all the weights, and waits for the address of each small page. Most layers are smaller than
// a huge page, so they share one block.
class WeightPool {
 public:
  static constexpr size_t kHugePage = size_t{2} << 20;
  // A layer with so many bytes gets a block of its own.
  static constexpr size_t kLarge = 4 * kHugePage;

  // The smaller layers must take at least so many bytes together, or the rest is wasted.
  void Reserve(size_t bytes);
  // As AllocateAligned. The memory must not outlive the pool.
  AlignedBytes Allocate(size_t bytes);

 private:
  AlignedBytes shared_;
  size_t size_ = 0;
  size_t used_ = 0;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_WEIGHT_POOL_H_
