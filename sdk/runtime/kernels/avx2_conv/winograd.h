#ifndef TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_WINOGRAD_H_
#define TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_WINOGRAD_H_

#include "sdk/runtime/kernels/avx2_conv/method.h"

namespace tare::avx2_conv {

// Winograd's F(2x2, 3x3) in integers: 16 products for a 2x2 tile, in place of 36.
// With d the 4x4 codes under the tile less their zero point, and g the weights,
//
//   4 * tile = A (sum over input channels of (G g G') .* (B d B')) A'
//
//       | 1  0 -1  0 |       | 2  0  0 |
//   B = | 0  1  1  0 |   G = | 1  1  1 |   A = | 1  1  1  0 |
//       | 0 -1  1  0 |       | 1 -1  1 |       | 0  1 -1 -1 |
//       | 0  1  0 -1 |       | 0  0  2 |
//
// G is twice the usual matrix, so nothing is rounded. Both factors fit int16.
// Sums may wrap around on the way, and the result is exact if it fits int32.
//
// Needs AVX2, a 3x3 window without stride or dilation, and an even number of
// input channels.
extern const Method kWinograd;

}  // namespace tare::avx2_conv

#endif  // TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_WINOGRAD_H_
