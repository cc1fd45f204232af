#ifndef TARE_CALIB_CLI_OUTCOME_H_
#define TARE_CALIB_CLI_OUTCOME_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "calib/api/training_report.h"
#include "calib/report/assessment.h"

namespace tare::cli {

struct TrainingOutcome {
  TrainingReport report;
  int64_t epochs = 0;
  int64_t samples = 0;
  int64_t held_out_samples = 0;
};

// A model before and after quantization.
struct Outcome {
  struct Cost {
    int64_t bytes = 0;
    // Empty for what no runtime can run.
    std::optional<double> median_ms;
  };

  // Empty if the model was not kept.
  std::filesystem::path output;
  // The file that it started from, in place of a calibration.
  std::filesystem::path init;
  // "cpu" or "cuda"
  std::string device;
  int64_t calibration_samples = 0;
  // Whether the assessment was on other data than calibration's.
  bool held_out = false;
  // Whether it was on generated inputs, for want of data.
  bool generated = false;
  // "int8", "W4A4"
  std::string precision;
  bool is_narrow = false;
  bool simulate_only = false;
  Cost before;
  Cost after;
  Assessment assessment;
  std::optional<TrainingOutcome> training;
};

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_OUTCOME_H_
