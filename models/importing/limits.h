#ifndef TARE_MODELS_IMPORTING_LIMITS_H_
#define TARE_MODELS_IMPORTING_LIMITS_H_

#include <cstddef>
#include <cstdint>

#include "sdk/base/errors.h"

// A few bytes of a model must not be able to ask for all memory or time.
namespace tare::importing {

inline constexpr size_t kMaxNodes = 100'000;
inline constexpr int32_t kMaxDepth = 16;
// A size that depends on a named one is known by its formula, which can double with each node.
inline constexpr size_t kMaxFormulaLength = 1 << 16;

// Of one constant's elements.
inline constexpr int64_t kMaxStoredFloats = int64_t{1} << 29;
inline constexpr int64_t kMaxGeneratedFloats = int64_t{1} << 25;
inline constexpr int64_t kMaxIntegers = int64_t{1} << 22;

// Of all constants that are read or worked out, and of the copies that their readers get.
inline constexpr int64_t kSpareConstantBytes = int64_t{256} << 20;
inline constexpr int64_t kSpareCopyBytes = int64_t{4} << 30;
// Both may take this many times the file's size more.
inline constexpr int64_t kConstantGrowth = 32;

// Multiplications in all nodes that read only constants.
inline constexpr int64_t kMaxConstantWork = int64_t{1} << 35;

inline Status CheckNodeCount(size_t count) {
  if (count <= kMaxNodes) return {};
  return Unsupported("its nodes exceed the limit of " + std::to_string(kMaxNodes) +
                     "; export a part of the model, or fewer steps of its loop");
}

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_LIMITS_H_
