#ifndef TARE_CALIB_VERIFY_ASSESSMENT_H_
#define TARE_CALIB_VERIFY_ASSESSMENT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calib/base/interface/assessment.h"
#include "calib/base/interface/closeness.h"
#include "calib/data/feeder.h"
#include "calib/scheme/recipe/recipe.h"
#include "calib/verify/agreement.h"
#include "calib/verify/engine.h"
#include "calib/verify/quality/gauge.h"

namespace tare {

struct AssessOptions {
  OutputKinds kinds;
  c10::Device device = c10::kCPU;
  // Receives what the quality was measured against.
  std::vector<Gauge>* gauges = nullptr;
};

// Runs a graph in the simulator beside `reference`, which is its float parent or another graph that
// was placed from that. `file` holds the graph for the runtime, or is empty; it is an error if the
// runtime and the simulator differ. On streams, each model carries its own state.
Result<Assessment> Assess(const Graph& reference, const Graph& graph,
                          std::span<const std::byte> file, Feeder& feeder,
                          std::span<const int64_t> indices, const AssessOptions& options);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_ASSESSMENT_H_
