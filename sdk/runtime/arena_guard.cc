#include "sdk/runtime/arena_guard.h"

#include "sdk/runtime/aligned_bytes.h"
#include "sdk/runtime/lower.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace tare::runtime {

#ifdef __SANITIZE_ADDRESS__

void ArenaGuard::Watch(std::span<std::byte> arena, const schema::Model& model,
                       const MemoryPlan& plan, const ArenaPlan& layout) {
  arena_ = arena;
  allowed_.assign(model.nodes()->size(), {});
  const auto allow = [&](size_t node, size_t block, size_t overread) {
    allowed_[node].emplace_back(arena.data() + layout.offsets[block],
                                plan.blocks[block].bytes + overread);
  };
  for (size_t block = plan.owners.size(); block < plan.blocks.size(); ++block) {
    allow(plan.blocks[block].first, block, 0);
  }
  for (uint32_t node = 0; node < allowed_.size(); ++node) {
    const Layer layer(model, *model.nodes()->Get(node));
    const uint32_t output = layer.node().output();
    // In a second step (so far there is a block for each), in a max pool's second pass, or in a
    // fused activation, whose output then has the memory.
    const bool reads_output = allowed_[node].size() > 1 ||
                              layer.node().op_as_MaxPool() != nullptr ||
                              plan.owners[output] != output;
    allow(node, plan.owners[output], reads_output ? kOverread : 0);
    for (const uint32_t more : layer.more_outputs()) allow(node, plan.owners[more], 0);
    for (const uint32_t input : layer.activation_inputs())
      allow(node, plan.owners[input], kOverread);
  }
}

void ArenaGuard::Enter(uint32_t node) const {
  __asan_poison_memory_region(arena_.data(), arena_.size());
  for (const std::span<std::byte> block : allowed_[node]) {
    __asan_unpoison_memory_region(block.data(), block.size());
  }
}

void ArenaGuard::Leave() const { __asan_unpoison_memory_region(arena_.data(), arena_.size()); }

#else

void ArenaGuard::Watch(std::span<std::byte> /*arena*/, const schema::Model& /*model*/,
                       const MemoryPlan& /*plan*/, const ArenaPlan& /*layout*/) {}
void ArenaGuard::Enter(uint32_t /*node*/) const {}
void ArenaGuard::Leave() const {}

#endif

}  // namespace tare::runtime
