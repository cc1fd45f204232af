#ifndef TARE_CALIB_QAT_ORIGIN_H_
#define TARE_CALIB_QAT_ORIGIN_H_

#include "calib/base/interface/batches.h"
#include "calib/model/prepared.h"
#include "calib/qat/checkpoint/checkpoint.h"

namespace tare::qat {

// Of the float model, and the file that was started from.
Result<std::string> FingerprintOf(const Prepared& model);

// What a checkpoint of this run may be resumed with.
Result<Origin> OriginOf(Prepared& model, Batches& training, Batches& held_out);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_ORIGIN_H_
