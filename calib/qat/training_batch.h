#ifndef TARE_CALIB_QAT_TRAINING_BATCH_H_
#define TARE_CALIB_QAT_TRAINING_BATCH_H_

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

#include "calib/base/interface/batches.h"
#include "calib/model/prepared.h"

namespace tare::qat {

// A program's batch, ready to be run.
struct TrainingBatch {
  TensorBatch given;
  // The inputs, on the model's device and with the executor's sample axis. Empty if this worker has
  // no part in it.
  std::vector<at::Tensor> calls;
  // Once a loss has asked for them.
  std::optional<std::vector<at::Tensor>> float_outputs;

  int64_t call_count() const { return calls.empty() ? 0 : calls[0].size(0); }
};

Result<TrainingBatch> ReadBatch(const Prepared& model, Batches& batches, int64_t epoch,
                                int64_t index);

// The parts that are run one after the other, to bound the memory: at least one.
std::vector<TrainingBatch> SplitBatch(const Prepared& model, TrainingBatch batch);

bool AllFinite(const std::vector<at::Tensor>& tensors);

// Of each call of a batch that has some.
DimSizes SizesOf(const Graph& graph, const TrainingBatch& batch);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_TRAINING_BATCH_H_
