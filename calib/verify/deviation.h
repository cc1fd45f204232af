#ifndef TARE_CALIB_VERIFY_DEVIATION_H_
#define TARE_CALIB_VERIFY_DEVIATION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calib/base/interface/assessment.h"
#include "calib/data/dataset.h"
#include "models/graph/graph.h"

namespace tare {

std::vector<Deviation> StartDeviations(std::span<const Port> outputs);

// Returns how many of these values differ by more than the tolerance.
int64_t AddToDeviation(Deviation& deviation, const Array& simulated, const Array& actual);

// Whether element `i` of the two is within the tolerance.
bool AgreeAt(const Array& simulated, const Array& actual, size_t i, float tolerance);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_DEVIATION_H_
