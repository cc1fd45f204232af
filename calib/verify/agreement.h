#ifndef TARE_CALIB_VERIFY_AGREEMENT_H_
#define TARE_CALIB_VERIFY_AGREEMENT_H_

#include <cstddef>
#include <cstdint>

#include "calib/data/dataset.h"

namespace tare {

// Whether element `i` of the two has the same bits. Any NaN counts as any other.
bool AgreeAt(const Array& simulated, const Array& actual, size_t i);

int64_t CountDifferences(const Array& simulated, const Array& actual);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_AGREEMENT_H_
