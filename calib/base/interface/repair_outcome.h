#ifndef TARE_CALIB_BASE_INTERFACE_REPAIR_OUTCOME_H_
#define TARE_CALIB_BASE_INTERFACE_REPAIR_OUTCOME_H_

#include <cstdint>
#include <string>
#include <vector>

#include "calib/base/interface/quality.h"

// Public; include tare_host.h.
namespace tare {

// What calibration changed, because the recipe as it was given missed the quality floor.
struct RepairOutcome {
  // Layers are listed by name.
  struct Layers {
    std::vector<std::string> float_result;
    std::vector<std::string> int16_input;
    std::vector<std::string> dynamic;
    std::vector<std::string> in_float;
  };

  // The worst one before the repair.
  QualityCheck cause;
  // Whether the reference was the same weights with float activations, and not the float model.
  bool is_relative = false;
  bool adds_compensation = false;
  bool drops_equalization = false;
  Layers raised;
  // Over that before the repair, by a table of costs.
  double estimated_time = 1;
  int64_t added_bytes = 0;
};

// A few lines on what was raised, why, and what it costs.
std::string Describe(const RepairOutcome& repair);

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_REPAIR_OUTCOME_H_
