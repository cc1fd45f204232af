#include "sdk/runtime/kernels/x86/vnni.h"

// After the instruction set.
#include "sdk/runtime/kernels/x86/direct.h"

namespace tare::x86 {

const Method kVnniDirect = Direct<Vnni>::AsMethod();

}  // namespace tare::x86
