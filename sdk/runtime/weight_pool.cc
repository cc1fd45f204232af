#include "sdk/runtime/weight_pool.h"

#include <sys/mman.h>

#include <cstdlib>

#include "sdk/runtime/multiples.h"

namespace tare::runtime {
namespace {

AlignedBytes AllocateHuge(size_t bytes) {
  void* memory = nullptr;
  if (posix_memalign(&memory, WeightPool::kHugePage, bytes) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
  // It is only advice, so a failure changes nothing.
  madvise(memory, bytes - bytes % WeightPool::kHugePage, MADV_HUGEPAGE);
#endif
  return AlignedBytes(static_cast<std::byte*>(memory));
}

}  // namespace

void WeightPool::Reserve(size_t bytes) {
  if (bytes >= kLarge) shared_ = AllocateHuge(bytes);
  size_ = shared_ != nullptr ? bytes : 0;
}

AlignedBytes WeightPool::Allocate(size_t bytes) {
  const size_t padded = RoundUp(bytes + kOverread, kAlignment);
  if (bytes >= kLarge) return AllocateHuge(padded);
  if (padded > size_ - used_) return AllocateAligned(bytes);
  used_ += padded;
  return {shared_.get() + used_ - padded, {.owns = false}};
}

}  // namespace tare::runtime
