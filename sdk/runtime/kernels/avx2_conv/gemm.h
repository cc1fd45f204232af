#ifndef TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_GEMM_H_
#define TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_GEMM_H_

#include <cstddef>
#include <cstdint>

namespace tare::avx2_conv {

// Multiplies `inputs`, [rows, depth], by `panel`, [depth / 2, kPanelWidth, 2].
// Row r of the result starts at sums[r * sums_stride]. Sums wrap around in int32.
// Needs AVX2, and a positive, even depth. Weight is int8_t or int16_t.
template <typename Weight>
void MultiplyPanel(const int16_t* inputs, size_t rows, size_t depth, const Weight* panel,
                   int32_t* sums, size_t sums_stride);

}  // namespace tare::avx2_conv

#endif  // TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_GEMM_H_
