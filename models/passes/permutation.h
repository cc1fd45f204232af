#ifndef TARE_MODELS_PASSES_PERMUTATION_H_
#define TARE_MODELS_PASSES_PERMUTATION_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sdk/ops/permutation.h"  // IWYU pragma: export

namespace tare {

std::vector<int64_t> RowMajorStrides(std::span<const int64_t> sizes);

// Where each element of a strided view lies, in row-major order.
std::vector<int64_t> StridedPositions(std::span<const int64_t> sizes,
                                      std::span<const int64_t> strides);

// Where each element of the transposed tensor lies in the one of shape `sizes`.
std::vector<int64_t> TransposedPositions(const std::vector<int64_t>& sizes,
                                         std::span<const int32_t> permutation);

}  // namespace tare

#endif  // TARE_MODELS_PASSES_PERMUTATION_H_
