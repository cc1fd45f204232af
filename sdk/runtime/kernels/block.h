#ifndef TARE_SDK_RUNTIME_KERNELS_BLOCK_H_
#define TARE_SDK_RUNTIME_KERNELS_BLOCK_H_

#include <cstddef>

#include "sdk/arith/function.h"

namespace tare::runtime::kernels {

// Computes a function of `a`, and of `b` if it takes two operands. The results may be in the place
// of either. Those that end a layer are never -0.
void Apply(Function function, const float* a, const float* b, size_t count, float* results,
           bool ends_layer);

}  // namespace tare::runtime::kernels

#endif  // TARE_SDK_RUNTIME_KERNELS_BLOCK_H_
