#include "models/passes/permutation.h"

#include <utility>

namespace tare {

std::vector<int64_t> RowMajorStrides(std::span<const int64_t> sizes) {
  std::vector<int64_t> strides(sizes.size(), 1);
  for (size_t axis = sizes.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * sizes[axis - 1];
  }
  return strides;
}

std::vector<int64_t> StridedPositions(std::span<const int64_t> sizes,
                                      std::span<const int64_t> strides) {
  std::vector<int64_t> positions = {0};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    std::vector<int64_t> longer;
    longer.reserve(positions.size() * sizes[axis]);
    for (const int64_t start : positions) {
      for (int64_t i = 0; i < sizes[axis]; ++i) longer.push_back(start + (i * strides[axis]));
    }
    positions = std::move(longer);
  }
  return positions;
}

std::vector<int64_t> TransposedPositions(const std::vector<int64_t>& sizes,
                                         std::span<const int32_t> permutation) {
  return StridedPositions(Permuted(sizes, permutation),
                          Permuted(RowMajorStrides(sizes), permutation));
}

}  // namespace tare
