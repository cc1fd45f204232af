#ifndef TARE_CALIB_CLI_JOB_H_
#define TARE_CALIB_CLI_JOB_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "calib/cli/device.h"
#include "calib/cli/inputs.h"
#include "calib/cli/options.h"
#include "calib/cli/outcome.h"
#include "calib/data/output_file.h"

namespace tare {
class Prepared;
}  // namespace tare

namespace tare::cli {

// The way from a float model to a checked .tare file, which calibrate, train and demo share.
class Job {
 public:
  // Opens all that the options name, and refuses what cannot work before any work starts.
  static Result<std::unique_ptr<Job>> Open(const Options& options, Team& team = Team::Solo());
  ~Job();

  Status Calibrate();

  struct TrainingPlan {
    std::filesystem::path checkpoint;
    // Cuts each epoch short.
    int64_t most_batches = INT64_MAX;
    // Asked after each step.
    std::function<bool()> should_stop;
    bool prints_epochs = true;
  };
  // Calibrates first, unless that is done or --init is given.
  Result<TrainingOutcome> Train(const TrainingPlan& plan);

  // Makes the file, measures it, and writes it if the options name one. For the leader only.
  Result<Outcome> Finish();

 private:
  Job(Options options, ModelFile model, Team& team);

  Status Prepare(const Recipe& recipe);
  Status OpenSamples();
  bool is_generated() const { return options_.data.empty() && options_.eval_data.empty(); }
  // At most so many of the calibration samples, spread among them.
  std::vector<int64_t> SomeChosen(int64_t most) const;

  Options options_;
  ModelFile model_;
  Team& team_;
  ChosenDevice device_;
  std::optional<OutputFile> output_;
  std::unique_ptr<Prepared> prepared_;
  Feeder data_;
  std::optional<Feeder> eval_data_;
  // The calibration samples.
  std::vector<int64_t> chosen_;
};

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_JOB_H_
