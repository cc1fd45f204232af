#ifndef TARE_CALIB_CLI_SUMMARY_H_
#define TARE_CALIB_CLI_SUMMARY_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "calib/cli/commands.h"
#include "calib/report/assessment.h"

namespace tare::cli {

// A model before and after quantization.
struct Summary {
  struct Cost {
    int64_t bytes = 0;
    double median_ms = 0;
  };

  // Empty if the model was not kept.
  std::filesystem::path output;
  int64_t calibration_samples = 0;
  // Whether the assessment was on other data than calibration's.
  bool held_out = false;
  std::vector<std::string> output_names;
  Cost before;
  Cost after;
  Assessment assessment;
};

Answer Present(const Summary& summary);

// What looks wrong, each with what to try.
std::vector<std::string> FindWarnings(const Summary& summary);

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_SUMMARY_H_
