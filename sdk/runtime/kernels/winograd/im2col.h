#ifndef TARE_SDK_RUNTIME_KERNELS_WINOGRAD_IM2COL_H_
#define TARE_SDK_RUNTIME_KERNELS_WINOGRAD_IM2COL_H_

#include "sdk/runtime/kernels/winograd/method.h"

namespace tare::winograd {

// Copies each output pixel's window into a row, and multiplies the rows by the
// weights. Needs AVX2 and a window without dilation.
extern const Method kIm2col;

}  // namespace tare::winograd

#endif  // TARE_SDK_RUNTIME_KERNELS_WINOGRAD_IM2COL_H_
