#include "sdk/runtime/xnnpack/weights_cache.h"

#include <cstdint>

namespace tare::runtime::xnnpack {
namespace {

using Key = xnn_weights_cache_look_up_key;

constexpr size_t kOnlyOffset = 0;
constexpr size_t kNotFound = SIZE_MAX;

WeightsCache& Self(void* context) { return *static_cast<WeightsCache*>(context); }

}  // namespace

WeightsCache::WeightsCache(const MemoryBudget& budget) : budget_(budget) {
  provider_.context = this;
  provider_.look_up = [](void* self, const Key* /*key*/) {
    return Self(self).packed_ != nullptr ? kOnlyOffset : kNotFound;
  };
  provider_.reserve_space = [](void* self, size_t bytes) { return Self(self).Reserve(bytes); };
  provider_.look_up_or_insert = [](void* self, const Key* /*key*/, void* packed, size_t /*bytes*/) {
    if (packed != Self(self).packed_.get()) FreeBytes()(static_cast<std::byte*>(packed));
    return kOnlyOffset;
  };
  provider_.is_finalized = [](void* /*self*/) { return true; };
  provider_.offset_to_addr = [](void* self, size_t /*offset*/) -> void* {
    return Self(self).packed_.get();
  };
}

void* WeightsCache::Reserve(size_t bytes) {
  // A depthwise operator packs before it looks. Its copy is freed when it does.
  if (packed_ != nullptr) return AllocateAligned(bytes).release();
  bytes_ = bytes;
  if (budget_.Fits(static_cast<double>(bytes))) packed_ = budget_.AllocateWeights(bytes);
  return packed_.get();
}

}  // namespace tare::runtime::xnnpack
