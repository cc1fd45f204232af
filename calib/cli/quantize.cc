#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "calib/base/text.h"
#include "calib/cli/allocator.h"
#include "calib/cli/commands.h"
#include "calib/cli/summary.h"

namespace tare::cli {
namespace {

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

void ReleaseSignals() {
  // A run that is stopping has only its last words left.
  if (received_signal != 0) return;
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
}

Answer Stopped(const QuantizationOutcome& outcome) {
  const TrainingOutcome& training = outcome.training.value();
  return {
      fmt::format("Stopped after {}, and saved {}\nTo go on, add --resume to the same command.\n",
                  FormatCount(training.report.steps, "step"), training.checkpoint.string()),
      Json::parse(ToJson(outcome)), "",
      // Another worker may have had it.
      received_signal != 0 ? received_signal.load() : SIGTERM};
}

}  // namespace

Result<Answer> Calibrate(const Options& options) {
  KeepFreedMemory();
  TARE_ASSIGN_OR_RETURN(const QuantizationOutcome outcome,
                        tare::Calibrate(options, options.search, options.call));
  return options.workers->is_leader() ? Present(outcome) : Answer();
}

Result<Answer> Train(const Options& options) {
  KeepFreedMemory();
  const TrainingOptions training{
      .checkpoint = options.checkpoint,
      .resume = options.resume,
      .on_step = [](const TrainingProgress&) { return received_signal == 0; },
      .on_start =
          [] {
            KeepAllFreedMemory();
            CatchSignals();
          },
      .on_end = ReleaseSignals};
  TARE_ASSIGN_OR_RETURN(const QuantizationOutcome outcome,
                        tare::Train(options, training, options.call));
  if (!options.workers->is_leader()) return Answer();
  return outcome.training.value().report.stopped ? Stopped(outcome) : Present(outcome);
}

}  // namespace tare::cli
