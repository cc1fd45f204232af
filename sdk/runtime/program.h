#ifndef TARE_SDK_RUNTIME_PROGRAM_H_
#define TARE_SDK_RUNTIME_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sdk/runtime/aligned_bytes.h"
#include "sdk/runtime/arena_guard.h"
#include "sdk/runtime/kv_cache.h"
#include "sdk/runtime/loaded_model.h"
#include "sdk/runtime/lower.h"
#include "sdk/runtime/memory_plan.h"
#include "sdk/runtime/plan.h"
#include "sdk/runtime/size_tracker.h"
#include "sdk/runtime/step.h"

namespace tare::runtime {

// A model, ready to run: a list of steps over one arena.
class Program {
 public:
  static Result<std::unique_ptr<Program>> Create(std::shared_ptr<const LoadedModel> model,
                                                 size_t threads);

  const LoadedModel& model() const { return *model_; }
  size_t arena_bytes() const { return is_ready() ? arena_bytes_ : 0; }

  // Takes one size for each of the model's dimensions, 0 for derived ones.
  // Tensors move and lose their contents. A failure either changes nothing, or
  // leaves the program not ready until a Resize succeeds.
  Status Resize(const std::vector<size_t>& dimension_sizes);
  bool is_ready() const { return arena_ != nullptr; }
  Status CheckReady() const;
  // Whether a run can change the sizes of tensors.
  bool has_counts() const { return size_tracker_ != nullptr; }
  // Sets those sizes to their bounds, as a Resize does.
  void RewindCounts() {
    if (has_counts()) size_tracker_->Rewind();
  }

  // Null unless the model has one. A run does not commit its tokens.
  KvCache* cache() const { return cache_.get(); }

  // Inputs keep their contents, except states, and outputs hold until the next run.
  const Operand& tensor(uint32_t index) const { return operands_[index]; }

  // Runs, and calls watch(step, output) after each step of the plan, before its memory is used
  // again. An error from that ends the run.
  template <typename Watch>
  Status Run(Fusion fusion, const Watch& watch) {
    TARE_RETURN_IF_ERROR(CheckReady());
    if (cache_ != nullptr) TARE_RETURN_IF_ERROR(cache_->CheckRoom());
    for (const PlannedStep step : model_->plan(fusion)) {
      if (cache_ != nullptr && cache_->Skips(step.last)) continue;
      TARE_RETURN_IF_ERROR(RunStep(step));
      TARE_RETURN_IF_ERROR(
          watch(step, operands_[model_->root().nodes()->Get(step.last)->output()]));
    }
    // Not before the first run, so that a self-test covers the threads with a model of any size.
    if (is_brief_) pool_in_use_ = nullptr;
    return {};
  }

 private:
  struct DestroyPool {
    void operator()(pthreadpool_t pool) const { pthreadpool_destroy(pool); }
  };

  explicit Program(std::shared_ptr<const LoadedModel> model)
      : model_(std::move(model)), operands_(model_->root().tensors()->size()) {}

  Status MakeSteps();
  Status Apply(MemoryPlan plan, const std::vector<size_t>& dimension_sizes);
  void PlaceTensors(const MemoryPlan& plan, const ArenaPlan& layout, std::byte* arena);
  Status RunStep(PlannedStep planned);
  Status RunKernels(PlannedStep planned);

  // First, since the steps use its weights to the end.
  std::shared_ptr<const LoadedModel> model_;
  // Never reallocated: steps point into it.
  std::vector<Operand> operands_;
  std::unique_ptr<KvCache> cache_;
  std::unique_ptr<pthreadpool, DestroyPool> pool_;
  pthreadpool_t pool_in_use_ = nullptr;
  bool is_brief_ = false;
  // For each node.
  std::vector<Steps> steps_;
  // The same, or none while the node has nothing to compute.
  std::vector<std::span<const std::unique_ptr<Step>>> active_steps_;
  // For each node that is fused into the one before. An unfused run takes its steps instead.
  std::vector<std::unique_ptr<Activation>> activations_;
  // Null unless a size depends on the data.
  std::unique_ptr<SizeTracker> size_tracker_;
  AlignedBytes arena_;
  size_t arena_bytes_ = 0;
  ArenaGuard guard_;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_PROGRAM_H_
