#ifndef TARE_SDK_RUNTIME_KERNELS_X86_INT16_PRODUCT_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_INT16_PRODUCT_H_

#include <cstddef>
#include <cstdint>

namespace tare::x86 {

// Multiplies `inputs`, [rows, depth], by `panel`, [depth / 2, 16, 2]. Row r of the result starts at
// sums[r * sums_stride]. Sums wrap around in int32. Needs AVX2, and a positive, even depth.
void MultiplyInt16(const int16_t* inputs, size_t rows, size_t depth, const int16_t* panel,
                   int32_t* sums, size_t sums_stride);

}  // namespace tare::x86

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_INT16_PRODUCT_H_
