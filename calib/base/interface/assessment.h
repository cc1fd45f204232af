// How a quantized model compares with float, and with its simulation.
// Public; include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_ASSESSMENT_H_
#define TARE_CALIB_BASE_INTERFACE_ASSESSMENT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "calib/base/interface/closeness.h"
#include "calib/base/interface/quality.h"

namespace tare {

// An output, or a part of one, beside the float model's.
struct Likeness {
  std::string name;
  // Positions are equal or not: their distance means nothing.
  bool holds_positions = false;
  Closeness closeness;
  // Of an output that has several. After a selection such as non-maximum suppression, they are the
  // tensors that it selects from, and `closeness` is that of the worst.
  std::vector<Likeness> parts;
};

// How a written model compares with its float parent, and with its simulation.
struct Assessment {
  int64_t samples = 0;
  // Output values, and those where the runtime and the simulator differ.
  int64_t values = 0;
  int64_t mismatches = 0;
  Quality quality;
  // Of the runtime to float, for each output. Its parts are the simulator's.
  std::vector<Likeness> outputs;
  // 0 unless the model is a classifier, for which the shares below are.
  int64_t classes = 0;
  std::optional<double> agreement;
  std::optional<double> float_top1;
  std::optional<double> top1;
  // Why labels were there, but could not be used.
  std::string label_problem;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_ASSESSMENT_H_
