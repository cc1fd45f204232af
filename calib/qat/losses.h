#ifndef TARE_CALIB_QAT_LOSSES_H_
#define TARE_CALIB_QAT_LOSSES_H_

#include <vector>

#include "calib/api/batches.h"

// Tare's own losses. Each is a mean over the batch.
namespace tare::qat {

// For one output of logits: temperature^2 * KL(float || quantized), of the softmax of the
// logits over the temperature.
Loss DistillKl(double temperature);

// The mean over the outputs of each one's mean squared error over its variance.
Loss DistillMse(std::vector<double> variances);

// For one output of logits.
Result<at::Tensor> CrossEntropy(const LossInputs& inputs);

// The mean over the outputs. Without targets, the float model's outputs stand in.
Result<at::Tensor> MeanSquaredError(const LossInputs& inputs);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_LOSSES_H_
