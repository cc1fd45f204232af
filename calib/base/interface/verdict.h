// Public; include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_VERDICT_H_
#define TARE_CALIB_BASE_INTERFACE_VERDICT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sdk/base/status.h"

namespace tare {

// The first element of the first node where a device departs from the simulator.
struct Divergence {
  // Empty for the input of the self-test.
  std::optional<int64_t> sample;
  std::string layer;
  std::string op;
  // In the node's output, whose layout `tare inspect` shows.
  std::vector<int64_t> index;
  // Codes, or real numbers if the output is float.
  float expected = 0;
  float actual = 0;
};

// How one target compares with the simulator.
struct Verdict {
  // "host", "aarch64:cortex-a53" or "ssh://pi@board".
  std::string target;
  bool emulated = false;
  std::string instruction_set;
  // Output values that were compared, and those that differed.
  int64_t values = 0;
  int64_t mismatches = 0;
  // The device's own message, if its self-test failed.
  std::string self_test_failure;
  std::optional<Divergence> divergence;
  // What kept the target from going on, such as a crash.
  Status error;

  bool passed() const {
    return mismatches == 0 && !divergence && self_test_failure.empty() && error.ok();
  }
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_VERDICT_H_
