#include "calib/ptq/calibrator.h"

#include <ATen/core/grad_mode.h>

#include <utility>

#include "calib/model/scales.h"

namespace tare {

Calibrator::Calibrator(Prepared& model, std::string where)
    : model_(model), readback_(model.device()), where_(std::move(where)) {
  // A model with grids has had its biases corrected or trained.
  if (model.recipe().calibration.bias_correction && !model.has_grids()) {
    bias_correction_.emplace(model.graph());
  }
}

Status Calibrator::Observe(std::span<const at::Tensor> inputs,
                           std::span<const int64_t> first_samples) {
  // Before the wait, so that the GPU finds the batch there.
  const std::vector<at::Tensor> uploaded = gpu::Upload(inputs, model_.device());
  TARE_RETURN_IF_ERROR(At(where_, readback_.Finish()));
  const at::NoGradGuard no_gradients;
  const auto watcher = [&](ValueId id, const at::Tensor& tensor) {
    if (bias_correction_) bias_correction_->Observe(id, tensor);
    return Status();
  };
  return At(where_, model_
                        .Run(uploaded, ValuesOf(model_.graph().outputs),
                             {Rounding::kOff, Observing::kAll, first_samples, watcher, &readback_})
                        .status());
}

Status Calibrator::Finish() {
  TARE_RETURN_IF_ERROR(At(where_, readback_.Finish()));
  TARE_ASSIGN_OR_RETURN(Graph graph, model_.Unsolved());
  TARE_RETURN_IF_ERROR(SolveForMasters(graph));
  if (bias_correction_) {
    bias_correction_->Share(model_.workers());
    bias_correction_->Apply(graph);
    // The limits depend on the biases.
    TARE_RETURN_IF_ERROR(SolveForMasters(graph));
  }
  return model_.ContinueFrom(std::move(graph));
}

}  // namespace tare
