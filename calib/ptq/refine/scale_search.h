#ifndef TARE_CALIB_PTQ_REFINE_SCALE_SEARCH_H_
#define TARE_CALIB_PTQ_REFINE_SCALE_SEARCH_H_

#include "calib/ptq/refine/setting.h"

namespace tare::refine {

// EasyQuant (Wu et al., 2020). In the order of execution, on one batch, it tries 41 scales from 0.8
// to 1.2 times each one, and keeps the one whose result is most like the float model's. Later
// layers see that result.
Result<Graph> SearchScales(Graph graph, const Setting& setting);

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_SCALE_SEARCH_H_
