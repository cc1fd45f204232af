#include "calib/qat/optimizer.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "calib/sim/tensors.h"

namespace tare::qat {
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

// Reads one number for each trainable.
card::Readback::Reader RequireFinite(const std::vector<const Trainable*>& trainables,
                                     fmt::format_string<const std::string&> complaint) {
  return [=](std::span<const at::Tensor> fetched) {
    const auto norms = sim::SpanOf<float>(fetched[0]);
    for (size_t i = 0; i < norms.size(); ++i) {
      if (!std::isfinite(norms[i]))
        return InvalidArgument(fmt::format(complaint, trainables[i]->name));
    }
    return Status();
  };
}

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
    return recipe_.scale_learning_rate.value_or(usual.scales);
  }
  // The root of a grid's step, over the step at 4 bits.
  const double coarseness = std::sqrt(15 / (std::exp2(fewest_bits_) - 1));
  const double rate = recipe_.learning_rate.value_or(usual.parameters * coarseness);
  // Measured in that unit, the gradient grows by the size too. Adam divides that out.
  return recipe_.relative_rate ? rate * std::pow(trainable.size, adam ? 1 : 2) : rate;
}

void Optimizer::Move(std::span<const Slot* const> slots, double rate, const at::Tensor& count,
                     const at::Tensor& skip) const {
  std::vector<at::Tensor> tensors;
  std::vector<at::Tensor> gradients;
  std::vector<at::Tensor> means;
  std::vector<at::Tensor> squares;
  for (const Slot* slot : slots) {
    tensors.push_back(slot->trainable.tensor);
    gradients.push_back(std::exchange(slot->trainable.tensor.mutable_grad(), {}));
    means.push_back(slot->mean);
    squares.push_back(slot->mean_square);
  }
  const double decay =
      slots[0]->trainable.kind == Trainable::Kind::kWeights ? recipe_.weight_decay : 0;
  if (recipe_.optimizer == TrainingRecipe::Optimizer::kAdamW) {
    at::_fused_adamw_(tensors, gradients, means, squares, {}, std::vector(slots.size(), count),
                      rate, kAdamMeanDecay, kAdamSquareDecay, decay, kAdamEpsilon,
                      /*amsgrad=*/false,
                      /*maximize=*/false, /*grad_scale=*/{}, skip);
  } else {
    at::_fused_sgd_(tensors, gradients,
                    recipe_.momentum > 0 ? at::TensorList(means) : at::TensorList(), decay,
                    recipe_.momentum, rate, /*dampening=*/0, /*nesterov=*/false,
                    /*maximize=*/false, /*is_first_step=*/false, /*grad_scale=*/{}, skip);
  }
}

Status Optimizer::Step(int64_t step, int64_t total_steps, card::Readback& readback) {
  const at::NoGradGuard no_gradients;
  std::vector<const Trainable*> moving;
  std::vector<at::Tensor> tensors;
  std::vector<at::Tensor> gradients;
  // A card moves each group with one kernel.
  std::map<std::pair<Trainable::Kind, double>, std::vector<const Slot*>> groups;
  for (const Slot& slot : slots_) {
    const Trainable& trainable = slot.trainable;
    if (!trainable.tensor.grad().defined()) continue;
    moving.push_back(&trainable);
    tensors.push_back(trainable.tensor);
    gradients.push_back(trainable.tensor.grad());
    groups[{trainable.kind, RateOf(trainable)}].push_back(&slot);
  }
  if (moving.empty()) return {};

  const at::Tensor norms = at::stack(at::_foreach_norm(gradients));
  TARE_RETURN_IF_ERROR(readback.Add(
      {norms},
      RequireFinite(
          moving,
          "the gradient of {} is not finite; lower training.learning_rate, and check that no float "
          "layer takes a root or a logarithm of 0")));
  // A card goes on before the host knows.
  const at::Tensor skip = norms.isfinite().all().logical_not().to(at::kFloat);
  const at::Tensor count = at::scalar_tensor(step + 1, norms.options());
  const double share = RateShare(recipe_, step, total_steps);
  for (const auto& [key, slots] : groups) Move(slots, share * key.second, count, skip);
  return readback.Add({at::stack(at::_foreach_norm(tensors))},
                      RequireFinite(moving, "{} overflowed; lower training.learning_rate"));
}

void Optimizer::Expose(State& state) const {
  for (const auto& [trainable, mean, mean_square] : slots_) {
    state[fmt::format("optimizer/mean/{}", trainable.name)] = mean;
    if (mean_square.defined())
      state[fmt::format("optimizer/square/{}", trainable.name)] = mean_square;
  }
}

}  // namespace tare::qat
