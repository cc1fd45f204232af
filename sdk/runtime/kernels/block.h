#ifndef TARE_SDK_RUNTIME_KERNELS_BLOCK_H_
#define TARE_SDK_RUNTIME_KERNELS_BLOCK_H_

#include <array>
#include <cstddef>

#include "sdk/arith/function.h"

namespace tare::runtime::kernels {

// Kernels work on whole blocks, so that no loop needs a second version for its last elements.
inline constexpr size_t kBlock = 64;
using Block = std::array<float, kBlock>;

// Computes a function of `a`, and of `b` if it takes two operands, for the blocks that hold `count`
// values. The results may be in the place of `a` if it does.
void Apply(Function function, const float* a, const float* b, size_t count, float* results);

}  // namespace tare::runtime::kernels

#endif  // TARE_SDK_RUNTIME_KERNELS_BLOCK_H_
