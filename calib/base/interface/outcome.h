// What calibration and training found. Public; include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_OUTCOME_H_
#define TARE_CALIB_BASE_INTERFACE_OUTCOME_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "calib/base/interface/assessment.h"
#include "calib/base/interface/explanation.h"
#include "calib/base/interface/method_outcome.h"
#include "calib/base/interface/repair_outcome.h"
#include "calib/base/interface/training_report.h"

namespace tare {

struct TrainingOutcome {
  TrainingReport report;
  int64_t samples = 0;
  int64_t held_out_samples = 0;
  // An entry for the start, and one for each epoch.
  std::vector<EpochScores> history;
  // Where a run that was stopped goes on from.
  std::filesystem::path checkpoint;
  // Whether it trained on varied copies of the samples.
  bool augmented = false;
  // Why the start was kept although the held-out loss fell, if it was.
  std::string doubt;
  // What might help, if training did not beat its start.
  std::string advice;
};

struct SearchOutcome {
  struct Layer {
    std::string name;
    int32_t weight_bits = 0;
  };

  std::vector<Layer> layers;
  int64_t candidates = 0;
  // With --max-drop: the points that were lost.
  std::optional<double> drop;
  std::filesystem::path recipe;
};

// Accuracy at several sizes.
struct SizeCurve {
  struct Point {
    int64_t bytes = 0;
    double score = 0;
  };

  std::string measure;
  // Empty for the user's metric.
  std::optional<int64_t> samples;
  std::optional<double> float_score;
  Point model;
  std::vector<Point> points;
};

struct ReportOutcome {
  std::filesystem::path page;
  std::string model;
  explain::Explanation explanation;
  std::optional<SizeCurve> curve;
};

// A model before and after quantization.
struct QuantizationOutcome {
  struct Cost {
    int64_t bytes = 0;
    // Empty for what no runtime can run.
    std::optional<double> median_ms;
    // What --metric-command printed.
    std::optional<double> metric;
  };

  // Empty if the model was not kept.
  std::filesystem::path output;
  // The file that it started from, in place of a calibration.
  std::filesystem::path init;
  // "cpu" or "cuda"
  std::string device;
  int64_t calibration_samples = 0;
  // Whether the assessment was on samples that neither calibration nor training used.
  bool held_out = false;
  // Whether those were the samples by which training chose its best epoch.
  bool chose_epoch = false;
  // Whether it was on generated inputs, for want of data.
  bool generated = false;
  // "int8", "W4A4"
  std::string precision;
  // Of the multiply-adds of its layers with weights, the share that is done in float.
  double float_share = 0;
  // Of the runtime's kernels on this CPU.
  std::string instruction_set;
  bool is_narrow = false;
  // Whether the device widens some weights to 8 bits as it loads them.
  bool has_narrow_static_weights = false;
  bool simulate_only = false;
  Cost before;
  Cost after;
  std::vector<MethodOutcome> methods;
  std::optional<RepairOutcome> repair;
  Assessment assessment;
  double floor_db = 0;
  // Whether the recipe left the precision of every layer to Tare.
  bool is_tares_choice = false;
  // If it is far from float.
  std::optional<explain::Fault> fault;
  std::optional<TrainingOutcome> training;
  std::optional<SearchOutcome> search;
  std::optional<ReportOutcome> report;
  // What looks wrong, each with what to try. They were also sent as messages.
  std::vector<std::string> warnings;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_OUTCOME_H_
