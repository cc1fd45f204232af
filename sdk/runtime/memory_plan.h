#ifndef TARE_SDK_RUNTIME_MEMORY_PLAN_H_
#define TARE_SDK_RUNTIME_MEMORY_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sdk/runtime/arena_plan.h"
#include "sdk/runtime/plan.h"
#include "sdk/runtime/step.h"

namespace tare::runtime {

// What a context takes at one set of sizes, worked out without allocating any of it.
struct MemoryPlan {
  // One of each for every tensor. Node i runs at time i. A tensor's owner has its
  // memory, and is another tensor after a reshape, inside a fused step, or for a state.
  std::vector<Sizes> shapes;
  std::vector<Block> blocks;
  std::vector<uint32_t> owners;
  // A bound on what the steps and the states keep outside the arena.
  double step_bytes = 0;

  // All but the steps' scratch memory, which only they can tell.
  double bytes() const { return static_cast<double>(PlanArena(blocks).bytes) + step_bytes; }
};

// Takes one size for each of the model's dimensions, 0 for derived ones. The same memory serves a
// run that takes the nodes of `steps` one by one.
Result<MemoryPlan> PlanMemory(const schema::Model& model, const Plan& steps,
                              const std::vector<size_t>& dimension_sizes);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_MEMORY_PLAN_H_
