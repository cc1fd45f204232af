#ifndef TARE_CALIB_VERIFY_DEVIATION_H_
#define TARE_CALIB_VERIFY_DEVIATION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calib/base/interface/assessment.h"
#include "models/graph/graph.h"

namespace tare {

std::vector<Deviation> StartDeviations(std::span<const Port> outputs);

// Returns how many of these values differ by more than the tolerance.
int64_t AddToDeviation(Deviation& deviation, std::span<const float> simulated,
                       std::span<const float> actual);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_DEVIATION_H_
