#ifndef TARE_CALIB_API_JOB_H_
#define TARE_CALIB_API_JOB_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "calib/api/device.h"
#include "calib/api/model_file.h"
#include "calib/cli/options.h"
#include "calib/base/interface/outcome.h"
#include "calib/api/job_files.h"

namespace tare {
class Prepared;
}  // namespace tare

namespace tare::cli {

class ModelBuilder;

// The way from a float model to a checked .tare file, which calibrate, train and demo share.
class Job {
 public:
  // Opens all that the options name, and refuses what cannot work before any work starts.
  static Result<std::unique_ptr<Job>> Open(const Options& options, WorkerGroup& workers = WorkerGroup::Solo());
  ~Job();

  // With a budget, it chooses the widths too.
  Status Calibrate();

  struct TrainingPlan {
    std::filesystem::path checkpoint;
    // Cuts each epoch short.
    int64_t most_batches = INT64_MAX;
    // Called once the model is calibrated.
    std::function<void()> on_start;
    // Asked after each step.
    std::function<bool()> should_stop;
    bool prints_epochs = true;
  };
  // Calibrates first, unless that is done or --init is given.
  Result<TrainingOutcome> Train(const TrainingPlan& plan);

  // Makes the file, measures it, and writes it if the options name one. For the leader only.
  Result<Outcome> Finish(std::optional<TrainingOutcome> training = {});
  std::optional<OutputFile>& report_file() { return files_.report; }

 private:
  Job(Options options, ModelFile model, WorkerGroup& workers);

  Status Prepare(const Recipe& recipe);
  Status Search();
  Result<double> Merit();
  Result<ReportOutcome> Explain(std::span<const std::byte> file);

  Options options_;
  ModelFile model_;
  WorkerGroup& workers_;
  ChosenDevice device_;
  JobFiles files_;
  std::unique_ptr<Prepared> prepared_;
  std::unique_ptr<ModelBuilder> bench_;
  std::vector<MethodOutcome> methods_;
  std::optional<SearchOutcome> search_;
};

// For Options::resumes_old_run.
bool IsCheckpointOfOldRun(const std::filesystem::path& path);

}  // namespace tare::cli

#endif  // TARE_CALIB_API_JOB_H_
