#ifndef TARE_SDK_RUNTIME_KERNELS_X86_PACKED_CONV_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_PACKED_CONV_H_

#include "sdk/runtime/memory_budget.h"
#include "sdk/runtime/packed_layer.h"

namespace tare::runtime::kernels {

// Of a convolution or a fully connected layer with integer weights. Null unless the SDK has a
// kernel for this layer and CPU. Defined only on x86.
PackedLayerOr PackForX86(const Layer& layer, const MemoryBudget& budget);

}  // namespace tare::runtime::kernels

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_PACKED_CONV_H_
