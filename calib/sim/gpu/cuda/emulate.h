#ifndef TARE_CALIB_SIM_GPU_CUDA_EMULATE_H_
#define TARE_CALIB_SIM_GPU_CUDA_EMULATE_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// In which blocks, and their threads between barriers, take turns. A GPU promises none, so a
// result that depends on it shows a race.
enum class Order : uint8_t { kAscending, kDescending };

// Runs the pass's kernels on the CPU, over the grids that a GPU would get, one thread at a time.
// `scratch` holds ScratchSize(pass) floats.
void Emulate(const Pass& pass, float* scratch, Order order);

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_EMULATE_H_
