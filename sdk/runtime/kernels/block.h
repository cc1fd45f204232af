#ifndef TARE_SDK_RUNTIME_KERNELS_BLOCK_H_
#define TARE_SDK_RUNTIME_KERNELS_BLOCK_H_

#include <array>
#include <cstddef>

#include "sdk/arith/function.h"

namespace tare::runtime::kernels {

// Kernels work on whole blocks, so that no loop needs a second version for its last elements.
inline constexpr size_t kBlock = 64;
using Block = std::array<float, kBlock>;

// Replaces `a` with a function of it, and of `b` if that takes two operands. Only the first `count`
// results are needed.
void Apply(Function function, Block& a, const Block& b, size_t count);

}  // namespace tare::runtime::kernels

#endif  // TARE_SDK_RUNTIME_KERNELS_BLOCK_H_
