#ifndef TARE_CALIB_VERIFY_ASSESSMENT_H_
#define TARE_CALIB_VERIFY_ASSESSMENT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calib/base/interface/assessment.h"
#include "calib/base/interface/closeness.h"
#include "calib/data/feeder.h"
#include "calib/verify/agreement.h"
#include "calib/verify/engine.h"

namespace tare {

// Makes the parts of the outputs further outputs.
Graph WithParts(Graph graph);

struct Engines {
  // These two run graphs WithParts.
  Engine& reference;
  Engine& simulator;
  // Null for a simulate-only model, which is assessed on its simulation.
  Engine* runtime;
};

Result<Assessment> Assess(const Engines& engines, Feeder& feeder, std::span<const int64_t> indices,
                          const Graph& written);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_ASSESSMENT_H_
