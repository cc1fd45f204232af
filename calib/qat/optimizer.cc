#include "calib/qat/optimizer.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros_like.h>
#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <utility>

namespace tare::qat {
namespace {

struct Rates {
  double parameters;
  double scales;
};

// At 4 bits.
constexpr Rates kAdamRates{0.006, 0.01};
constexpr Rates kSgdRates{0.03, 0.01};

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
                     int32_t fewest_bits)
    : recipe_(recipe), fewest_bits_(fewest_bits) {
  const bool adam = recipe.optimizer == TrainingRecipe::Optimizer::kAdamW;
  for (Trainable& trainable : trainables) {
    trainable.tensor.mutable_grad().reset();
    const at::Tensor zeros = at::zeros_like(trainable.tensor);
    slots_.push_back({std::move(trainable), zeros, adam ? zeros.clone() : at::Tensor()});
  }
}

double Optimizer::RateOf(const Trainable& trainable) const {
  const bool adam = recipe_.optimizer == TrainingRecipe::Optimizer::kAdamW;
  const Rates usual = adam ? kAdamRates : kSgdRates;
  if (trainable.kind == Trainable::Kind::kLogScale) {
    return recipe_.scale_learning_rate.value_or(usual.scales);
  }
  // The root of a grid's step, over the step at 4 bits.
  const double coarseness = std::sqrt(15 / (std::exp2(fewest_bits_) - 1));
  const double rate = recipe_.learning_rate.value_or(usual.parameters * coarseness);
  // Measured in that unit, the gradient grows by the size too. Adam divides that out.
  return recipe_.relative_rate ? rate * std::pow(trainable.size, adam ? 1 : 2) : rate;
}

Status Optimizer::Step(int64_t step, int64_t total_steps) {
  const at::NoGradGuard no_gradients;
  for (const Slot& slot : slots_) {
    const at::Tensor& gradient = slot.trainable.tensor.grad();
    if (!gradient.defined() || std::isfinite(gradient.sum().item<float>())) continue;
    return InvalidArgument(fmt::format(
        "the gradient of {} is not finite; lower training.learning_rate, and check that no float "
        "layer takes a root or a logarithm of 0",
        slot.trainable.name));
  }
  const double share = RateShare(recipe_, step, total_steps);
  const at::Tensor count = at::scalar_tensor(step + 1, at::kFloat);
  for (const auto& [trainable, mean, mean_square] : slots_) {
    const at::Tensor gradient = std::exchange(trainable.tensor.mutable_grad(), {});
    if (!gradient.defined()) continue;
    const double rate = share * RateOf(trainable);
    const double decay = trainable.kind == Trainable::Kind::kWeights ? recipe_.weight_decay : 0;
    if (mean_square.defined()) {
      at::_fused_adamw_(trainable.tensor, gradient, mean, mean_square, {}, count, rate,
                        kAdamMeanDecay, kAdamSquareDecay, decay, kAdamEpsilon, /*amsgrad=*/false,
                        /*maximize=*/false);
    } else {
      at::_fused_sgd_(trainable.tensor, gradient,
                      recipe_.momentum > 0 ? at::TensorList(mean) : at::TensorList(), decay,
                      recipe_.momentum, rate, /*dampening=*/0, /*nesterov=*/false,
                      /*maximize=*/false, /*is_first_step=*/false);
    }
    if (!std::isfinite(trainable.tensor.sum().item<float>())) {
      return InvalidArgument(
          fmt::format("{} overflowed; lower training.learning_rate", trainable.name));
    }
  }
  return {};
}

void Optimizer::Expose(State& state) const {
  for (const auto& [trainable, mean, mean_square] : slots_) {
    state[fmt::format("optimizer/mean/{}", trainable.name)] = mean;
    if (mean_square.defined())
      state[fmt::format("optimizer/square/{}", trainable.name)] = mean_square;
  }
}

}  // namespace tare::qat
