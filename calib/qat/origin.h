#ifndef TARE_CALIB_QAT_ORIGIN_H_
#define TARE_CALIB_QAT_ORIGIN_H_

#include "calib/api/batches.h"
#include "calib/checkpoint/checkpoint.h"
#include "calib/ptq/prepared.h"

namespace tare::qat {

// What a checkpoint of this run may be resumed with.
Result<Origin> OriginOf(Prepared& model, Batches& training, Batches& held_out);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_ORIGIN_H_
