#ifndef TARE_SDK_RUNTIME_MEMORY_BUDGET_H_
#define TARE_SDK_RUNTIME_MEMORY_BUDGET_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "sdk/base/errors.h"
#include "sdk/runtime/weight_pool.h"

namespace tare::runtime {

// A memory limit, and how much of it is spoken for. Amounts are doubles, which
// no absurd model can make wrap around. One that fits also fits a ptrdiff_t.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t limit, WeightPool* pool = nullptr)
      : limit_(std::min<size_t>(limit, PTRDIFF_MAX / 2)), pool_(pool) {}

  bool Fits(double bytes) const { return spent_ + bytes <= static_cast<double>(limit_); }
  // Says what is needed in all, and what to do, unless `bytes` more fit.
  Status Check(double bytes) const;
  MemoryBudget After(double bytes) const {
    MemoryBudget rest = *this;
    rest.spent_ += bytes;
    return rest;
  }

  // For packed weights that fit. Null if the system has too little memory.
  AlignedBytes AllocateWeights(size_t bytes) const {
    return pool_ != nullptr ? pool_->Allocate(bytes) : AllocateAligned(bytes);
  }

 private:
  size_t limit_;
  WeightPool* pool_;
  double spent_ = 0;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_MEMORY_BUDGET_H_
