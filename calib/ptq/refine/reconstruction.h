#ifndef TARE_CALIB_PTQ_REFINE_RECONSTRUCTION_H_
#define TARE_CALIB_PTQ_REFINE_RECONSTRUCTION_H_

#include "calib/ptq/call_cost.h"
#include "calib/ptq/refine/setting.h"

namespace tare::refine {

// Learned rounding, in the manner of AdaRound (Nagel et al., 2020), BRECQ (Li et al., 2021) and
// QDrop (Wei et al., 2022). One block after another learns its codes, scales and biases, so as to
// give the float model's tensors from what the exact simulator makes of the blocks before it.
Result<Graph> Reconstruct(Graph graph, const Setting& setting);

// Whether its time allows so few steps that compensation does better.
bool IsTooLargeToReconstruct(const CallCost& cost);

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_RECONSTRUCTION_H_
