#ifndef TARE_SDK_RUNTIME_XNNPACK_LIBRARY_H_
#define TARE_SDK_RUNTIME_XNNPACK_LIBRARY_H_

#include <cstddef>
#include <cstdint>

#include "sdk/base/errors.h"

namespace tare::runtime::xnnpack {

// Must succeed before any step is made. Cheap when repeated.
Status Initialize();

// The instruction set of the int8 matrix kernels on this CPU, such as "avx2".
const char* InstructionSet();

// output[i] = table[input[i]], vectorized. May work in place.
using LookupKernel = void (*)(size_t count, const uint8_t* input, uint8_t* output,
                              const uint8_t* table);
LookupKernel GetLookupKernel();

}  // namespace tare::runtime::xnnpack

#endif  // TARE_SDK_RUNTIME_XNNPACK_LIBRARY_H_
