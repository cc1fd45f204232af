#ifndef TARE_CALIB_QAT_LOSSES_H_
#define TARE_CALIB_QAT_LOSSES_H_

#include <vector>

#include "calib/base/interface/batches.h"
#include "calib/data/tokens.h"

// Tare's own losses. Each is a mean over the batch.
namespace tare::qat {

// The first output is logits, and a second may be features. `variances` are those of the
// float model's. With p the softmax of the logits over the temperature T, it is
//   2 T^2 KL(p float || p quantized) / variance + feature_weight * MSE / variance.
// As T grows, the first term tends to the logits' own MSE over their variance.
Loss DistillKl(double temperature, double feature_weight, std::vector<double> variances);

// The mean over the outputs of each one's mean squared error over its variance.
Loss DistillMse(std::vector<double> variances);

// For each position of a batch, the token to predict, as NextTokens gives it.
Result<at::Tensor> NextTokensOf(const TensorBatch& batch, const LanguageModel& model);

// These two are means over the positions that have such a token: of the cross-entropy, and of
// T^2 KL(p float || p quantized).
Loss CausalLm(const LanguageModel& model);
Loss DistillTokens(const LanguageModel& model, double temperature);

// For one output of logits.
Result<at::Tensor> CrossEntropy(const LossInputs& inputs);

// The same for logits that each meet a sigmoid: one for two classes, or else one for each class.
// It is the mean over them.
Result<at::Tensor> BinaryCrossEntropy(const LossInputs& inputs);

// The mean over the outputs. Without targets, the float model's outputs stand in.
Result<at::Tensor> MeanSquaredError(const LossInputs& inputs);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_LOSSES_H_
