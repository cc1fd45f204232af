#ifndef TARE_CALIB_QAT_OBJECTIVE_H_
#define TARE_CALIB_QAT_OBJECTIVE_H_

#include <ATen/core/Tensor.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "calib/base/interface/batches.h"
#include "calib/data/compared.h"
#include "calib/data/tokens.h"
#include "calib/model/prepared.h"
#include "calib/qat/training_batch.h"
#include "calib/sim/executor.h"

namespace tare::qat {

// What training minimizes: a loss, the tensors that it looks at, and the float model.
class Objective {
 public:
  // With the recipe's loss, unless `own` is given. The model must outlive it.
  static Result<Objective> Create(Prepared& model, const TrainingRecipe& recipe, Loss own,
                                  Batches& held_out);

  const std::string& name() const { return name_; }

  // Otherwise the outputs may have to leave the range that they had in float.
  bool imitates_float() const { return imitates_float_; }

  // What the batch's score is a mean over: its calls, or the tokens that are predicted.
  Result<double> WeightOf(const TrainingBatch& batch) const;
  // Runs the model. The result may not be finite, and is 0 for an empty batch.
  Result<at::Tensor> Score(TrainingBatch& batch, const PassOptions& pass);
  // Why the score of this batch is not finite, and what to do.
  std::string ExplainNonFinite(TrainingBatch& batch);

  // The mean score of the model that would be written.
  Result<double> Evaluate(Batches& held_out);

 private:
  explicit Objective(Prepared& model);

  Status ChooseLoss(const TrainingRecipe& recipe, Batches& held_out);
  Status ChooseQualityLoss(Batches& held_out);
  Status ChooseTokenLoss(TrainingRecipe::Loss kind);
  // The compared tensors, with the executor's sample axis.
  Result<std::vector<at::Tensor>> RunModel(const TrainingBatch& batch, const PassOptions& pass);
  Status Teach(TrainingBatch& batch, gpu::Readback* readback = nullptr);
  Result<std::vector<double>> MeasureVariances(Batches& batches);

  Prepared* model_;
  std::unique_ptr<sim::Executor> teacher_;
  NamedTensors compared_;
  Loss loss_;
  std::string name_;
  bool imitates_float_ = false;
  // If the loss is one of tokens.
  std::optional<LanguageModel> language_model_;
};

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_OBJECTIVE_H_
