// Public; include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_METHOD_OUTCOME_H_
#define TARE_CALIB_BASE_INTERFACE_METHOD_OUTCOME_H_

#include <optional>
#include <string>

namespace tare {

// What one method of a calibration did.
struct MethodOutcome {
  // Its key in a recipe.
  std::string name;
  // Quality::noise on the held-out samples without it and with it. Empty if none are held out.
  std::optional<double> error_before;
  std::optional<double> error_after;
  bool kept = true;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_METHOD_OUTCOME_H_
