#ifndef TARE_CALIB_QAT_SUPERVISION_H_
#define TARE_CALIB_QAT_SUPERVISION_H_

#include <functional>
#include <optional>
#include <vector>

#include "calib/base/interface/training_report.h"
#include "sdk/base/status.h"

namespace tare::qat {

// What the driver adds to a program's options.
struct Supervision {
  // Of the model as it is; higher is better. If given, it chooses the best model in place of the
  // held-out loss. Only the leader calls it.
  std::function<Result<double>()> metric;
  // Receives an entry for the start and for each epoch, with those before a checkpoint.
  std::vector<EpochScores>* history = nullptr;
  // Whether another thread may read the batches. A program's own might not allow it.
  bool reads_on_any_thread = false;
};

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_SUPERVISION_H_
