#ifndef TARE_CALIB_QAT_READ_AHEAD_H_
#define TARE_CALIB_QAT_READ_AHEAD_H_

#include <cstdint>
#include <future>
#include <optional>

#include "calib/base/interface/batches.h"
#include "calib/model/prepared.h"
#include "calib/qat/training_batch.h"
#include "calib/sim/gpu/side_thread.h"

namespace tare::qat {

// Reads the batch for a GPU's next step during the present one.
class ReadAhead {
 public:
  // Unless `on_any_thread`, only the caller's thread reads, in FinishNext.
  ReadAhead(const Prepared& model, Batches& batches, int64_t total_steps, bool on_any_thread);

  // Steps must come in order.
  Result<TrainingBatch> Take(int64_t step);
  // For the time when the GPU has its work. Afterwards nothing uses the batches until Take.
  void FinishNext();

 private:
  Result<TrainingBatch> Read(int64_t step) const;

  const Prepared& model_;
  Batches& batches_;
  int64_t total_steps_;
  std::future<Result<TrainingBatch>> next_;
  std::optional<gpu::SideThread> thread_;
};

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_READ_AHEAD_H_
