#ifndef TARE_SDK_FORMAT_VERIFY_WEIGHTS_H_
#define TARE_SDK_FORMAT_VERIFY_WEIGHTS_H_

#include "sdk/arith/limits.h"
#include "sdk/base/errors.h"
#include "sdk/format/reader.h"

namespace tare::format {

// Checks a ratio of scales against a kernel's limits.
Status VerifyRatio(float ratio, const RatioLimits& limits);

// For a layer with weights whose types are right: their form and any bias's, and that no sum can
// overflow.
Status VerifyWeights(const Layer& layer);

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_VERIFY_WEIGHTS_H_
