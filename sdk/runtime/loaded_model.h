#ifndef TARE_SDK_RUNTIME_LOADED_MODEL_H_
#define TARE_SDK_RUNTIME_LOADED_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sdk/format/mapped_file.h"
#include "sdk/format/verify.h"
#include "sdk/runtime/memory_budget.h"
#include "sdk/runtime/packed_layer.h"
#include "sdk/runtime/plan.h"
#include "sdk/runtime/weight_pool.h"

namespace tare::runtime {

// What all contexts of a model share: its verified file and its packed weights.
class LoadedModel {
 public:
  // `bytes` must outlive the model, or be those of `mapping`.
  static Result<std::shared_ptr<const LoadedModel>> Load(std::span<const std::byte> bytes,
                                                         size_t memory_limit,
                                                         format::MappedFile mapping = {});

  const schema::Model& root() const { return *verified_.root; }
  const Plan& plan(Fusion fusion) const { return fusion == Fusion::kFused ? fused_ : unfused_; }
  // Null for a node that packs no weights.
  const PackedLayer* packed(uint32_t node) const { return packed_[node].get(); }
  // With the copy of a file that was migrated.
  size_t packed_bytes() const { return packed_bytes_; }
  // What the weights leave of the limit, for each context.
  MemoryBudget budget() const {
    return MemoryBudget(memory_limit_).After(static_cast<double>(packed_bytes_));
  }

 private:
  Status PackWeights();

  format::MappedFile mapping_;
  format::VerifiedModel verified_;
  size_t memory_limit_ = 0;
  Plan fused_;
  Plan unfused_;
  WeightPool pool_;
  std::vector<std::unique_ptr<const PackedLayer>> packed_;
  size_t packed_bytes_ = 0;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_LOADED_MODEL_H_
