#ifndef TARE_SDK_ARITH_REDUCTION_H_
#define TARE_SDK_ARITH_REDUCTION_H_

#include <cstdint>

namespace tare {

// The values are stored in .tare files: append only.
enum class ReduceFunction : uint8_t { kSum, kMin, kMax };

}  // namespace tare

#endif  // TARE_SDK_ARITH_REDUCTION_H_
