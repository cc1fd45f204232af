#ifndef TARE_SDK_RUNTIME_MULTIPLES_H_
#define TARE_SDK_RUNTIME_MULTIPLES_H_

#include <cstddef>

namespace tare {

constexpr size_t DivideUp(size_t n, size_t divisor) { return (n + divisor - 1) / divisor; }
constexpr size_t RoundUp(size_t n, size_t step) { return DivideUp(n, step) * step; }

}  // namespace tare

#endif  // TARE_SDK_RUNTIME_MULTIPLES_H_
