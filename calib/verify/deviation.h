#ifndef TARE_CALIB_VERIFY_DEVIATION_H_
#define TARE_CALIB_VERIFY_DEVIATION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/graph/graph.h"

namespace tare {

// How far the runtime has been from the simulator, in one output.
struct Deviation {
  std::string output;
  // Without one, the output is exact.
  std::optional<float> tolerance;
  float largest = 0;

  // Returns how many of these values differ by more than the tolerance.
  int64_t Add(std::span<const float> simulated, std::span<const float> actual);
};

std::vector<Deviation> StartDeviations(std::span<const Port> outputs);

// A line for each output that has a tolerance. Empty if all are exact.
std::string DescribeTolerances(std::span<const Deviation> deviations);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_DEVIATION_H_
