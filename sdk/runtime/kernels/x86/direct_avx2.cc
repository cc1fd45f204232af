#include "sdk/runtime/kernels/x86/avx2.h"

// After the instruction set.
#include "sdk/runtime/kernels/x86/direct.h"

namespace tare::x86 {

const Method kAvx2Direct = Direct<Avx2>::AsMethod();

}  // namespace tare::x86
