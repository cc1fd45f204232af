#ifndef TARE_CALIB_PTQ_REFINE_CURVATURE_H_
#define TARE_CALIB_PTQ_REFINE_CURVATURE_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <span>

#include "calib/ptq/refine/setting.h"
#include "calib/sim/executor.h"

namespace tare::refine {

// By the result of a layer: [channels, channels], on the host. An error e in that result costs the
// model's quality about e' C e, in some unit.
using Curvatures = std::map<ValueId, at::Tensor>;

// From the gradients of random projections of the outputs, which are weighted as the measure of
// quality weights them. A grouped layer has no entry, nor has one that no gradient reaches.
Result<Curvatures> MeasureCurvatures(const Setting& setting,
                                     std::span<const sim::Executor::Feeds> batches);

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_CURVATURE_H_
