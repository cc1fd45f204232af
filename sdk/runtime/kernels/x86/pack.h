#ifndef TARE_SDK_RUNTIME_KERNELS_X86_PACK_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_PACK_H_

#include <cstddef>

#include "sdk/runtime/kernels/x86/conv.h"
#include "sdk/runtime/kernels/x86/method.h"

namespace tare::x86 {

// The layer without its arrays.
Layer LayOut(const ConvSpec& spec, const Packing& packing);

// Its weights are null if there is too little memory.
Layer Pack(const ConvSpec& spec, const Packing& packing, const runtime::MemoryBudget& budget);

}  // namespace tare::x86

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_PACK_H_
