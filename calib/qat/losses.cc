#include "calib/qat/losses.h"

#include <ATen/core/Reduction.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "calib/sim/gpu/transfer.h"
#include "calib/sim/tensors.h"
#include "sdk/base/errors.h"

namespace tare::qat {
namespace {

at::Tensor LogProbabilities(const at::Tensor& logits, double temperature) {
  return logits.flatten(1).div(temperature).log_softmax(1);
}

at::Tensor MeanError(const std::vector<at::Tensor>& outputs, const std::vector<at::Tensor>& targets,
                     const std::vector<double>& variances) {
  at::Tensor sum = outputs[0].new_zeros({});
  for (size_t i = 0; i < outputs.size(); ++i) {
    const at::Tensor errors =
        outputs[i].sub(gpu::Upload(targets[i], sum.device()).reshape(outputs[i].sizes()));
    sum = sum.add(errors.square().mean().div(variances[i]));
  }
  return sum.div(std::ssize(outputs));
}

// As a column.
Result<at::Tensor> LabelsFor(const TensorBatch& batch, int64_t samples, int64_t classes) {
  const at::Tensor& given = batch.labels;
  if (!given.defined() || given.numel() != samples || given.is_floating_point()) {
    return InvalidArgument(fmt::format(
        "cross-entropy needs one integer label for each of the batch's {} samples", samples));
  }
  at::Tensor labels = given.to(at::kLong).reshape({-1, 1});
  for (const at::Tensor& extreme : {labels.min(), labels.max()}) {
    const auto label = extreme.item<int64_t>();
    if (label >= 0 && label < classes) continue;
    return InvalidArgument(
        fmt::format("a label is {}, but the model's classes are 0 to {}", label, classes - 1));
  }
  return labels;
}

}  // namespace

Loss DistillKl(double temperature, double feature_weight, std::vector<double> variances) {
  return [=, variances = std::move(variances)](const LossInputs& inputs) -> Result<at::Tensor> {
    const at::Tensor wanted = LogProbabilities(inputs.float_outputs()[0], temperature);
    const at::Tensor actual = LogProbabilities(inputs.outputs[0], temperature);
    const at::Tensor divergence = wanted.exp().mul(wanted.sub(actual)).sum(1).mean();
    at::Tensor loss = divergence.mul(2 * temperature * temperature / variances[0]);
    if (inputs.outputs.size() == 1) return loss;
    return loss.add(MeanError({inputs.outputs[1]}, {inputs.float_outputs()[1]}, {variances[1]}),
                    feature_weight);
  };
}

Loss DistillMse(std::vector<double> variances) {
  return [variances = std::move(variances)](const LossInputs& inputs) -> Result<at::Tensor> {
    return MeanError(inputs.outputs, inputs.float_outputs(), variances);
  };
}

Result<at::Tensor> NextTokensOf(const TensorBatch& batch, const LanguageModel& model) {
  const auto floats = [&](size_t input) {
    return sim::ToVector<float>(batch.inputs[input].to(at::kFloat));
  };
  const std::vector<float> ids = floats(model.ids);
  const std::vector<float> mask = model.mask ? floats(*model.mask) : std::vector<float>();
  std::vector<int64_t> labels;
  if (batch.labels.defined()) labels = sim::ToVector<int64_t>(batch.labels.to(at::kLong));
  TARE_ASSIGN_OR_RETURN(
      const std::vector<int64_t> next,
      NextTokens({batch.inputs[model.ids].size(-1), ids, mask, labels}, model.vocabulary));
  return sim::ToTensor(next);
}

Loss CausalLm(const LanguageModel& model) {
  return [model](const LossInputs& inputs) -> Result<at::Tensor> {
    TARE_ASSIGN_OR_RETURN(const at::Tensor next, NextTokensOf(inputs.batch, model));
    const at::Tensor logits = inputs.outputs[0].flatten(0, -2);
    return at::cross_entropy_loss(logits, gpu::Upload(next, logits.device()), {},
                                  at::Reduction::Sum, kIgnoredLabel)
        .div(next.ne(kIgnoredLabel).sum().clamp_min(1).item());
  };
}

Loss DistillTokens(const LanguageModel& model, double temperature) {
  return [=](const LossInputs& inputs) -> Result<at::Tensor> {
    TARE_ASSIGN_OR_RETURN(const at::Tensor next, NextTokensOf(inputs.batch, model));
    const at::Tensor scored = next.ne(kIgnoredLabel).to(at::kFloat);
    const at::Tensor wanted =
        LogProbabilities(inputs.float_outputs()[0].flatten(0, -2), temperature);
    const at::Tensor actual = LogProbabilities(inputs.outputs[0].flatten(0, -2), temperature);
    const at::Tensor shares = scored.mul(temperature * temperature).div(scored.sum().clamp_min(1));
    return wanted.exp().mul(wanted.sub(actual)).sum(1).dot(gpu::Upload(shares, actual.device()));
  };
}

Result<at::Tensor> CrossEntropy(const LossInputs& inputs) {
  const at::Tensor scores = LogProbabilities(inputs.outputs[0], 1);
  TARE_ASSIGN_OR_RETURN(const at::Tensor labels,
                        LabelsFor(inputs.batch, scores.size(0), scores.size(1)));
  return scores.gather(1, gpu::Upload(labels, scores.device())).mean().neg();
}

Result<at::Tensor> BinaryCrossEntropy(const LossInputs& inputs) {
  const at::Tensor logits = inputs.outputs[0].reshape({inputs.outputs[0].size(0), -1});
  const int64_t count = logits.size(1);
  TARE_ASSIGN_OR_RETURN(const at::Tensor labels,
                        LabelsFor(inputs.batch, logits.size(0), std::max<int64_t>(count, 2)));
  const at::Tensor holds = count == 1 ? labels : labels.eq(at::arange(count));
  return at::binary_cross_entropy_with_logits(logits,
                                              gpu::Upload(holds.to(at::kFloat), logits.device()));
}

Result<at::Tensor> MeanSquaredError(const LossInputs& inputs) {
  const std::vector<at::Tensor>& targets =
      inputs.batch.targets.empty() ? inputs.float_outputs() : inputs.batch.targets;
  if (targets.size() != inputs.outputs.size()) {
    return InvalidArgument(fmt::format("the model has {} outputs, but the batch has {} targets",
                                       inputs.outputs.size(), targets.size()));
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].defined() && targets[i].numel() == inputs.outputs[i].numel()) continue;
    return InvalidArgument(fmt::format("output {} has {} values in this batch, and its target {}",
                                       i, inputs.outputs[i].numel(),
                                       targets[i].defined() ? targets[i].numel() : 0));
  }
  return MeanError(inputs.outputs, targets, std::vector<double>(targets.size(), 1));
}

}  // namespace tare::qat
