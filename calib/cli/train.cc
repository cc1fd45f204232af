#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <string_view>
#include <tuple>
#include <utility>

#include "calib/qat/checkpoint/checkpoint.h"
#include "calib/cli/commands.h"
#include "calib/api/job.h"
#include "calib/cli/summary.h"
#include "calib/base/path_claim.h"
#include "calib/base/text.h"

namespace tare::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<int> received_signal = 0;

// The first Ctrl-C asks for a checkpoint, and a second ends the program at once.
void CatchSignals() {
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    received_signal = signal;
    constexpr std::string_view kNote =
        "\nstopping after the next step; Ctrl-C again ends at once\n";
    std::ignore = write(STDERR_FILENO, kNote.data(), kNote.size());
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

Answer Stopped(const TrainingReport& report, const fs::path& checkpoint) {
  return {
      fmt::format("Stopped after {}, and saved {}\nTo go on, add --resume to the same command.\n",
                  FormatCount(report.steps, "step"), checkpoint.string()),
      {{"stopped", true},
       {"steps", report.steps},
       {"median_step_ms", report.median_step_ms},
       {"checkpoint", checkpoint.string()}},
      "",
      // Another worker may have had it.
      received_signal != 0 ? received_signal.load() : SIGTERM};
}

}  // namespace

Result<Answer> Train(const Options& options, WorkerGroup& workers) {
  const bool keeps_checkpoint = !options.checkpoint.empty();
  const fs::path checkpoint =
      keeps_checkpoint ? options.checkpoint : fs::path(options.output.string() + ".checkpoint");
  std::error_code error;
  if (fs::weakly_canonical(fs::absolute(checkpoint), error) ==
          fs::weakly_canonical(fs::absolute(options.output), error) &&
      !error) {
    return InvalidArgument(checkpoint.string() +
                           ": --checkpoint and -o name the same file; choose another");
  }
  TARE_ASSIGN_OR_RETURN(const Descriptor claim,
                        workers.is_leader() ? ClaimPath(checkpoint) : Descriptor());
  // A run that wrote its model would have deleted it.
  if (workers.is_leader() && !keeps_checkpoint && !options.resume && fs::exists(checkpoint, error) &&
      !IsCheckpointOfNoStep(checkpoint)) {
    return InvalidArgument(checkpoint.string() +
                           ": an earlier run left this checkpoint; pass --resume to go on with it, "
                           "or delete it to start over");
  }
  Options completed = options;
  completed.resumes_old_run = options.resume && IsCheckpointOfOldRun(checkpoint);
  TARE_ASSIGN_OR_RETURN(const auto job, Job::Open(completed, workers));
  TARE_ASSIGN_OR_RETURN(
      TrainingOutcome training,
      job->Train({.checkpoint = checkpoint, .on_start = CatchSignals, .should_stop = [] {
                    return received_signal != 0;
                  }}));
  workers.Leave();
  if (!workers.is_leader()) return Answer();
  if (training.report.stopped) return Stopped(training.report, checkpoint);

  // The last checkpoint is on disk.
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  Result<Outcome> outcome = job->Finish(std::move(training));
  if (!outcome.ok()) {
    return Status(outcome.status().code(),
                  fmt::format("{}\nThe training is kept in {}; once this is fixed, add --resume",
                              outcome.status().message(), checkpoint.string()));
  }
  if (!keeps_checkpoint) fs::remove(checkpoint, error);
  return Present(*outcome, job->report_file());
}

}  // namespace tare::cli
