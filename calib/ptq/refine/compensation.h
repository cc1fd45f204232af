#ifndef TARE_CALIB_PTQ_REFINE_COMPENSATION_H_
#define TARE_CALIB_PTQ_REFINE_COMPENSATION_H_

#include "calib/base/interface/worker_group.h"
#include "calib/ptq/refine/setting.h"

namespace tare::refine {

// Fits each layer in turn to the inputs that it really gets, with all the errors of the layers
// before it, so that its result is closest to the float model's: the weights by least squares,
// their codes by GPTQ, and then the bias. This takes out what is systematic in the rounding of
// activations too.
Result<Graph> Compensate(Graph graph, const Setting& setting);

// All workers call this once the leader has compensated its graph, and get its weights and grids.
Graph WithLayersOfLeader(Graph graph, WorkerGroup& workers);

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_COMPENSATION_H_
