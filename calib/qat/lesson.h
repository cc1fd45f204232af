#ifndef TARE_CALIB_QAT_LESSON_H_
#define TARE_CALIB_QAT_LESSON_H_

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

#include "calib/api/batches.h"
#include "calib/ptq/prepared.h"

namespace tare::qat {

// A batch, ready to be run.
struct Lesson {
  TensorBatch batch;
  // The inputs, on the model's device and with the executor's sample axis. Empty if this worker has
  // no part in it.
  std::vector<at::Tensor> calls;
  // Once a loss has asked for them.
  std::optional<std::vector<at::Tensor>> float_outputs;

  int64_t call_count() const { return calls.empty() ? 0 : calls[0].size(0); }
};

Result<Lesson> ReadLesson(const Prepared& model, Batches& batches, int64_t epoch, int64_t index);

// The parts that are run one after the other, to bound the memory: at least one.
std::vector<Lesson> SplitLesson(const Prepared& model, Lesson lesson);

bool AllFinite(const std::vector<at::Tensor>& tensors);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_LESSON_H_
