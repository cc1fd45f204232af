#ifndef TARE_CALIB_QAT_TRAINER_H_
#define TARE_CALIB_QAT_TRAINER_H_

#include "calib/base/interface/batches.h"
#include "calib/base/interface/training.h"
#include "calib/model/prepared.h"
#include "calib/qat/supervision.h"

namespace tare::qat {

// Trains a model that has grids, as its recipe says. However it ends, the model is left as
// it was at its best on the held-out batches, which may be as it was at the start.
Result<TrainingReport> Train(Prepared& model, Batches& training, Batches& held_out,
                             const TrainingOptions& options, const Supervision& supervision = {});

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_TRAINER_H_
