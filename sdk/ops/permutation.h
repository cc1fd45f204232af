#ifndef TARE_SDK_OPS_PERMUTATION_H_
#define TARE_SDK_OPS_PERMUTATION_H_

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace tare {

// Axis i of the result is axis permutation[i] of the source.
using Permutation = std::vector<int32_t>;

inline Permutation IdentityPermutation(size_t rank) {
  Permutation identity(rank);
  std::iota(identity.begin(), identity.end(), 0);
  return identity;
}

inline Permutation Inverse(std::span<const int32_t> permutation) {
  Permutation inverse(permutation.size());
  for (size_t i = 0; i < permutation.size(); ++i) inverse[permutation[i]] = static_cast<int32_t>(i);
  return inverse;
}

// The entries at `positions`. Of two permutations, this is `items` and then `positions`.
template <typename T, typename Positions>
std::vector<T> Permuted(const std::vector<T>& items, const Positions& positions) {
  std::vector<T> result;
  result.reserve(positions.size());
  for (const auto position : positions) result.push_back(items[position]);
  return result;
}

}  // namespace tare

#endif  // TARE_SDK_OPS_PERMUTATION_H_
