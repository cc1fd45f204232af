#ifndef TARE_CALIB_SIM_CENTERING_H_
#define TARE_CALIB_SIM_CENTERING_H_

#include <c10/core/Device.h>

#include <vector>

#include "calib/sim/gpu/cuda/centering_pass.h"

namespace tare::sim {

// Runs one stage on all of the layers, whose pointers are for that device. It numbers their rows.
template <typename Stage>
void RunCentering(std::vector<cuda::CenteredLayer> layers, at::Device device);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_CENTERING_H_
