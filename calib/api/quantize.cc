#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "calib/api/call.h"
#include "calib/api/commands.h"
#include "calib/api/job.h"
#include "calib/base/path_claim.h"
#include "calib/qat/checkpoint/checkpoint.h"
#include "calib/report/json.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

int CoresOfWorker(const WorkerGroup* workers) {
  const int64_t sharing = workers != nullptr ? workers->local_shard().count : 1;
  return std::max(CountCores() / static_cast<int>(sharing), 1);
}

Result<QuantizationOutcome> CalibrateJob(const JobOptions& options) {
  if (!options.init.empty())
    return InvalidArgument("`init` takes the place of calibration; pass it to Train");
  if (const double drop = options.search.max_drop.value_or(0);
      !(drop >= 0 && std::isfinite(drop))) {
    return InvalidArgument(fmt::format("--max-drop: {} is not 0 or more", drop));
  }
  TARE_ASSIGN_OR_RETURN(const auto job, Job::Open(options));
  TARE_RETURN_IF_ERROR(job->Calibrate());
  options.group().Leave();
  if (!options.group().is_leader()) return QuantizationOutcome();
  return job->Finish();
}

Result<Descriptor> ClaimCheckpoint(const JobOptions& options, bool is_named, bool resume) {
  const fs::path& checkpoint = options.checkpoint;
  if (checkpoint.empty()) return Descriptor();
  std::error_code error;
  if (fs::weakly_canonical(fs::absolute(checkpoint), error) ==
          fs::weakly_canonical(fs::absolute(options.output, error), error) &&
      !error) {
    return InvalidArgument(checkpoint.string() +
                           ": --checkpoint and -o name the same file; choose another");
  }
  if (!options.group().is_leader()) return Descriptor();
  TARE_ASSIGN_OR_RETURN(Descriptor claim, ClaimPath(checkpoint));
  // A run that wrote its model would have deleted it.
  if (!is_named && !resume && fs::exists(checkpoint, error) && !IsCheckpointOfNoStep(checkpoint)) {
    return InvalidArgument(checkpoint.string() +
                           ": an earlier run left this checkpoint; pass --resume to go on with it, "
                           "or delete it to start over");
  }
  return claim;
}

Result<QuantizationOutcome> TrainJob(JobOptions options, TrainingOptions training) {
  if (options.data.path.empty()) return InvalidArgument("--data is required for training");
  const bool is_named = !training.checkpoint.empty();
  if (!is_named && !options.output.empty()) {
    training.checkpoint = options.output.string() + ".checkpoint";
  }
  options.checkpoint = training.checkpoint;
  TARE_ASSIGN_OR_RETURN(const Descriptor claim,
                        ClaimCheckpoint(options, is_named, training.resume));
  options.trains = true;
  if (training.resume) options.resumed = ReadCheckpointOrigin(options.checkpoint);
  TARE_ASSIGN_OR_RETURN(const auto job, Job::Open(options));
  TARE_ASSIGN_OR_RETURN(TrainingOutcome trained, job->Train(std::move(training)));
  options.group().Leave();
  if (!options.group().is_leader()) return QuantizationOutcome();
  if (trained.report.stopped) return QuantizationOutcome{.training = std::move(trained)};

  Result<QuantizationOutcome> outcome = job->Finish(std::move(trained));
  if (options.checkpoint.empty()) return outcome;
  if (!outcome.ok()) {
    return Status(outcome.status().code(),
                  fmt::format("{}\nThe training is kept in {}; once this is fixed, add --resume",
                              outcome.status().message(), options.checkpoint.string()));
  }
  std::error_code error;
  if (!is_named) fs::remove(options.checkpoint, error);
  return outcome;
}

}  // namespace

Result<QuantizationOutcome> Calibrate(const QuantizeOptions& options, const SearchOptions& search,
                                      const CallOptions& call) {
  return RunCommand(call, CoresOfWorker(options.workers), [&](const CallOptions& completed) {
    return CalibrateJob({options, search, completed});
  });
}

Result<QuantizationOutcome> Train(const QuantizeOptions& options, const TrainingOptions& training,
                                  const CallOptions& call) {
  return RunCommand(call, CoresOfWorker(options.workers), [&](const CallOptions& completed) {
    return TrainJob({options, {}, completed}, training);
  });
}

std::string ToJson(const QuantizationOutcome& outcome) {
  return OutcomeAsJson(outcome).dump(-1, ' ', /*ensure_ascii=*/false,
                                     nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace tare
