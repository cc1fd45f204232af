#ifndef TARE_CALIB_MODEL_OPTIMIZER_H_
#define TARE_CALIB_MODEL_OPTIMIZER_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "calib/model/state.h"
#include "calib/scheme/recipe/recipe.h"
#include "calib/sim/gpu/transfer.h"

namespace tare {

struct Trainable {
  enum class Kind : uint8_t { kWeights, kPerChannel, kLogScale };

  // Unique, and fit for a message.
  std::string name;
  at::Tensor tensor;
  Kind kind = Kind::kWeights;
  // The unit of a relative learning rate. For a scale, its share of the default rate.
  double size = 1;
};

// The share of the full learning rate at a step, counted from 0.
double RateShare(const TrainingRecipe& recipe, int64_t step, int64_t total_steps);

// AdamW or SGD, with a rate for each tensor. LibTorch's take one rate to a call, which on a GPU
// costs more than the work, so there one kernel of Tare's moves all tensors.
class Optimizer {
 public:
  // The default rate grows with the coarseness of the model's narrowest tensor.
  Optimizer(std::vector<Trainable> trainables, const TrainingRecipe& recipe, int32_t fewest_bits,
            bool is_transformer = false);

  // Multiplies all rates from now on.
  void SetRateShare(double share) { rate_share_ = share; }

  // Uses up the gradients. One that is not finite is an error, which spoils its tensor.
  Status Step(int64_t step, int64_t total_steps, gpu::Readback& readback);

  // The tensors that a step changes in place.
  void Expose(State& state) const;

 private:
  struct Slot {
    Trainable trainable;
    at::Tensor mean;
    // AdamW only.
    at::Tensor mean_square;
  };

  double RateOf(const Trainable& trainable) const;
  double DecayOf(const Trainable& trainable) const;
  // Each returns [2, slots], which is finite where the gradients and the new values are.
  at::Tensor MoveOnCpu(std::span<const Slot* const> slots, int64_t step, double share) const;
  at::Tensor MoveOnGpu(std::span<const Slot* const> slots, int64_t step, double share) const;

  TrainingRecipe recipe_;
  int32_t fewest_bits_;
  bool is_transformer_;
  double rate_share_ = 1;
  std::vector<Slot> slots_;
};

}  // namespace tare

#endif  // TARE_CALIB_MODEL_OPTIMIZER_H_
