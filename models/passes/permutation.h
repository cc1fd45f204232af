#ifndef TARE_MODELS_PASSES_PERMUTATION_H_
#define TARE_MODELS_PASSES_PERMUTATION_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tare {

// As in Transpose: axis i of the result is axis permutation[i] of the source.
using Permutation = std::vector<int32_t>;

Permutation IdentityPermutation(size_t rank);
Permutation Inverse(std::span<const int32_t> permutation);

// The entries at `positions`. Of two permutations, this is `items` and then
// `positions`.
template <typename T, typename Positions>
std::vector<T> Permuted(const std::vector<T>& items, const Positions& positions) {
  std::vector<T> result;
  result.reserve(positions.size());
  for (const auto position : positions) result.push_back(items[position]);
  return result;
}

std::vector<int64_t> RowMajorStrides(std::span<const int64_t> sizes);

// Where each element of a strided view lies, in row-major order.
std::vector<int64_t> StridedPositions(std::span<const int64_t> sizes,
                                      std::span<const int64_t> strides);

// Where each element of the transposed tensor lies in the one of shape `sizes`.
std::vector<int64_t> TransposedPositions(const std::vector<int64_t>& sizes,
                                         std::span<const int32_t> permutation);

}  // namespace tare

#endif  // TARE_MODELS_PASSES_PERMUTATION_H_
