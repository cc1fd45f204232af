#ifndef TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_IM2COL_H_
#define TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_IM2COL_H_

#include "sdk/runtime/kernels/avx2_conv/method.h"

namespace tare::avx2_conv {

// Copies each output pixel's window into a row, and multiplies the rows by the
// weights. Needs AVX2 and a window without dilation.
extern const Method kIm2col;

}  // namespace tare::avx2_conv

#endif  // TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_IM2COL_H_
