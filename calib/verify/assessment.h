#ifndef TARE_CALIB_VERIFY_ASSESSMENT_H_
#define TARE_CALIB_VERIFY_ASSESSMENT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calib/verify/deviation.h"
#include "calib/verify/engine.h"
#include "calib/data/feeder.h"
#include "calib/verify/metrics.h"

namespace tare {

// An output, or a part of one, beside the float model's.
struct Likeness {
  std::string name;
  // Positions are equal or not: their distance means nothing.
  bool holds_positions = false;
  Closeness closeness;
  // Of an output that has several.
  std::vector<Likeness> parts;
};

// How a written model compares with its float parent, and with its simulation.
struct Assessment {
  int64_t samples = 0;
  // Output values, and those where the runtime and the simulator differ: at all, or
  // by more than the output's tolerance.
  int64_t values = 0;
  int64_t mismatches = 0;
  // Of the runtime from the simulator, for each output.
  std::vector<Deviation> deviations;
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

// Each output, or else its parts, which are then named after both.
std::vector<Likeness> FinestParts(const Assessment& found);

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
