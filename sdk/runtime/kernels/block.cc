#include "sdk/runtime/kernels/block.h"

#include <algorithm>
#include <array>

#include "sdk/arith/float_function.h"
#include "sdk/arith/wide_vectors.h"

namespace tare::runtime::kernels {
namespace {

// The loops take whole groups, so that none needs a second version for its last elements.
constexpr size_t kGroup = 16;

void ApplyToGroups(Function function, const float* a, const float* b, size_t count, float* results,
                   float zero) {
  WithWideVectors([=] {
    VisitFunction(function, [=]<Function kFunction>() {
      const size_t whole = count / kGroup * kGroup;
#pragma omp simd
      for (size_t i = 0; i < whole; ++i) results[i] = InFloat<kFunction>(a[i], b[i]) + zero;
    });
  });
}

}  // namespace

void Apply(Function function, const float* a, const float* b, size_t count, float* results,
           bool ends_layer) {
  // Adding -0 changes nothing.
  const float zero = ends_layer ? 0.0f : -0.0f;
  ApplyToGroups(function, a, b, count, results, zero);
  const size_t rest = count % kGroup;
  if (rest == 0) return;
  std::array<float, kGroup> left{};
  std::array<float, kGroup> right{};
  std::copy_n(a + count - rest, rest, left.begin());
  std::copy_n(b + count - rest, rest, right.begin());
  ApplyToGroups(function, left.data(), right.data(), kGroup, left.data(), zero);
  std::copy_n(left.begin(), rest, results + count - rest);
}

}  // namespace tare::runtime::kernels
