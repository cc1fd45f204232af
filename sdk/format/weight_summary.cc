#include "sdk/format/weight_summary.h"

#include <algorithm>
#include <cstdlib>

#include "sdk/arith/wide_vectors.h"

namespace tare::format {

WeightSummary Summarize(std::span<const int8_t> weights) {
  // So few that their sum fits int32, which vectorizes far better than int64.
  constexpr size_t kRun = size_t{1} << 23;
  return WithWideVectors([weights] {
    int64_t total_magnitude = 0;
    int8_t lowest = 0;
    for (size_t first = 0; first < weights.size(); first += kRun) {
      int32_t magnitude = 0;
      for (const int8_t weight :
           weights.subspan(first, std::min(size_t{kRun}, weights.size() - first))) {
        magnitude += std::abs(weight);
        lowest = std::min(lowest, weight);
      }
      total_magnitude += magnitude;
    }
    return WeightSummary{total_magnitude, lowest};
  });
}

}  // namespace tare::format
