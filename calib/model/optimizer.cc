#include "calib/model/optimizer.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "calib/sim/gpu/kernels.h"
#include "calib/sim/tensors.h"

namespace tare {
namespace {

struct Rates {
  double parameters;
  double scales;
};

// At 4 bits.
constexpr Rates kAdamRates{0.006, 0.01};
constexpr Rates kSgdRates{0.03, 0.01};

// This gives about the 5e-5 that transformers are usually fine-tuned at.
constexpr double kTransformerShare = 0.1;

constexpr double kAdamMeanDecay = 0.9;
constexpr double kAdamSquareDecay = 0.999;
// Far below the usual, since gradients of a small loss over many weights are tiny.
constexpr double kAdamEpsilon = 1e-12;

}  // namespace

double RateShare(const TrainingRecipe& recipe, int64_t step, int64_t total_steps) {
  const double warm_up = std::floor(recipe.warm_up * static_cast<double>(total_steps));
  const auto done = static_cast<double>(step);
  if (done < warm_up) return (done + 1) / (warm_up + 1);
  if (recipe.schedule == TrainingRecipe::Schedule::kConstant) return 1;
  const double progress = (done - warm_up) / (static_cast<double>(total_steps) - warm_up);
  return (1 + std::cos(std::numbers::pi * progress)) / 2;
}

Optimizer::Optimizer(std::vector<Trainable> trainables, const TrainingRecipe& recipe,
                     int32_t fewest_bits, bool is_transformer)
    : recipe_(recipe), fewest_bits_(fewest_bits), is_transformer_(is_transformer) {
  const bool adam = recipe.optimizer == TrainingRecipe::Optimizer::kAdamW;
  for (Trainable& trainable : trainables) {
    trainable.tensor.mutable_grad().reset();
    const at::Tensor zeros = at::zeros_like(trainable.tensor);
    slots_.push_back({std::move(trainable), zeros, adam ? zeros.clone() : at::Tensor()});
  }
}

double Optimizer::RateOf(const Trainable& trainable) const {
  const bool adam = recipe_.optimizer == TrainingRecipe::Optimizer::kAdamW;
  Rates usual = adam ? kAdamRates : kSgdRates;
  if (is_transformer_)
    usual = {usual.parameters * kTransformerShare, usual.scales * kTransformerShare};
  if (trainable.kind == Trainable::Kind::kLogScale) {
    return recipe_.scale_learning_rate.value_or(usual.scales * trainable.size);
  }
  // The root of a grid's step, over the step at 4 bits.
  const double coarseness = std::sqrt(15 / (std::exp2(fewest_bits_) - 1));
  const double rate = recipe_.learning_rate.value_or(usual.parameters * coarseness);
  // Measured in that unit, the gradient grows by the size too. Adam divides that out.
  return recipe_.relative_rate ? rate * std::pow(trainable.size, adam ? 1 : 2) : rate;
}

double Optimizer::DecayOf(const Trainable& trainable) const {
  return trainable.kind == Trainable::Kind::kWeights ? recipe_.weight_decay : 0;
}

at::Tensor Optimizer::MoveOnCpu(std::span<const Slot* const> slots, int64_t step,
                                double share) const {
  std::vector<at::Tensor> tensors;
  std::vector<at::Tensor> gradients;
  for (const Slot* slot : slots) {
    tensors.push_back(slot->trainable.tensor);
    gradients.push_back(slot->trainable.tensor.grad());
  }
  const at::Tensor gradient_norms = at::stack(at::_foreach_norm(gradients));
  const at::Tensor count = at::scalar_tensor(step + 1, at::kFloat);
  for (const Slot* slot : slots) {
    const auto& [trainable, mean, mean_square] = *slot;
    const at::Tensor& tensor = trainable.tensor;
    const double rate = share * RateOf(trainable);
    if (recipe_.optimizer == TrainingRecipe::Optimizer::kAdamW) {
      at::_fused_adamw_(tensor, tensor.grad(), mean, mean_square, {}, count, rate, kAdamMeanDecay,
                        kAdamSquareDecay, DecayOf(trainable), kAdamEpsilon, /*amsgrad=*/false,
                        /*maximize=*/false);
    } else {
      at::_fused_sgd_(tensor, tensor.grad(),
                      recipe_.momentum > 0 ? at::TensorList(mean) : at::TensorList(),
                      DecayOf(trainable), recipe_.momentum, rate, /*dampening=*/0,
                      /*nesterov=*/false, /*maximize=*/false, /*is_first_step=*/false);
    }
  }
  return at::stack({gradient_norms, at::stack(at::_foreach_norm(tensors))});
}

at::Tensor Optimizer::MoveOnGpu(std::span<const Slot* const> slots, int64_t step,
                                double share) const {
  const at::Device device = slots[0]->mean.device();
  const gpu::Addresses on(device);
  std::vector<cuda::OptimizerPass::Tensor> table;
  int64_t chunks = 0;
  for (const Slot* slot : slots) {
    const auto& [trainable, mean, mean_square] = *slot;
    table.push_back({chunks, mean.numel(), static_cast<float>(share * RateOf(trainable)),
                     static_cast<float>(DecayOf(trainable)), on.Of<float>(trainable.tensor.grad()),
                     on.Of<float>(trainable.tensor), on.Of<float>(mean),
                     on.Of<float>(mean_square)});
    chunks += (mean.numel() + cuda::OptimizerPass::kChunk - 1) / cuda::OptimizerPass::kChunk;
  }
  const at::Tensor uploaded = gpu::UploadTable(table, device);
  at::Tensor faults = slots[0]->mean.new_zeros({2, std::ssize(slots)});
  const bool adam = recipe_.optimizer == TrainingRecipe::Optimizer::kAdamW;
  const auto correction = [&](double decay) {
    return static_cast<float>(1 - std::pow(decay, step + 1));
  };
  gpu::Launch(cuda::OptimizerPass{.tensors = on.Of<cuda::OptimizerPass::Tensor>(uploaded),
                                  .tensor_count = static_cast<int32_t>(table.size()),
                                  .chunks = chunks,
                                  .mean_decay =
                                      static_cast<float>(adam ? kAdamMeanDecay : recipe_.momentum),
                                  .square_decay = kAdamSquareDecay,
                                  .mean_correction = correction(kAdamMeanDecay),
                                  .square_correction = correction(kAdamSquareDecay),
                                  .epsilon = kAdamEpsilon,
                                  .faults = on.Of<float>(faults)},
              device);
  return faults;
}

Status Optimizer::Step(int64_t step, int64_t total_steps, gpu::Readback& readback) {
  const at::NoGradGuard no_gradients;
  std::vector<const Slot*> moving;
  for (const Slot& slot : slots_) {
    if (slot.trainable.tensor.grad().defined()) moving.push_back(&slot);
  }
  if (moving.empty()) return {};

  const double share = rate_share_ * RateShare(recipe_, step, total_steps);
  const at::Tensor sizes =
      moving[0]->mean.is_cpu() ? MoveOnCpu(moving, step, share) : MoveOnGpu(moving, step, share);
  for (const Slot* slot : moving) slot->trainable.tensor.mutable_grad().reset();
  return readback.Add({sizes}, [moving](std::span<const at::Tensor> fetched) {
    const auto all = sim::SpanOf<float>(fetched[0]);
    const size_t fault =
        std::ranges::find_if(all, [](float x) { return !std::isfinite(x); }) - all.begin();
    if (fault == all.size()) return Status();
    const std::string& name = moving[fault % moving.size()]->trainable.name;
    if (fault >= moving.size())
      return InvalidArgument(name + " overflowed; lower training.learning_rate");
    return InvalidArgument(fmt::format(
        "the gradient of {} is not finite; lower training.learning_rate, and check that no float "
        "layer takes a logarithm of 0, or divides by it",
        name));
  });
}

void Optimizer::Expose(State& state) const {
  for (const auto& [trainable, mean, mean_square] : slots_) {
    state[fmt::format("optimizer/mean/{}", trainable.name)] = mean;
    if (mean_square.defined())
      state[fmt::format("optimizer/square/{}", trainable.name)] = mean_square;
  }
}

}  // namespace tare
