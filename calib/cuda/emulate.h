#ifndef TARE_CALIB_CUDA_EMULATE_H_
#define TARE_CALIB_CUDA_EMULATE_H_

#include <cstdint>

#include "calib/cuda/passes.h"

namespace tare::cuda {

// In which blocks, and their threads between barriers, take turns. A card promises none, so a
// result that depends on it shows a race.
enum class Order : uint8_t { kAscending, kDescending };

// Runs the pass's kernels on the CPU, over the grids that a card would get, one thread at a time.
// `scratch` holds ScratchSize(pass) floats.
void Emulate(const Pass& pass, float* scratch, Order order);

}  // namespace tare::cuda

#endif  // TARE_CALIB_CUDA_EMULATE_H_
