#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <memory>
#include <thread>

#include "calib/base/messages.h"
#include "calib/base/text.h"
#include "calib/cli/commands.h"
#include "calib/cli/parse.h"
#include "calib/cli/progress_bar.h"

namespace tare::cli {
namespace {

Result<Answer> Dispatch(const Invocation& invocation) {
  switch (invocation.command) {
    case Command::kDemo:
      return Demo(invocation.options);
    case Command::kInspect:
      return Inspect(invocation.options);
    case Command::kCalibrate:
      return Calibrate(invocation.options);
    case Command::kTrain:
      return Train(invocation.options);
    case Command::kRun:
      return Run(invocation.options);
    case Command::kEval:
      return Eval(invocation.options);
    case Command::kValidate:
      return Validate(invocation.options);
    case Command::kBench:
      return Bench(invocation.options);
    case Command::kExport:
      return Export(invocation.options);
    case Command::kDoctor:
      return Doctor(invocation.options);
  }
  std::abort();
}

// LibTorch reports by exception, with a stack trace after the first line.
Result<Answer> Execute(const Invocation& invocation) {
  try {
    return Dispatch(invocation);
  } catch (const std::exception& error) {
    const std::string_view what = error.what();
    return Internal(fmt::format("{}; this is a fault in Tare, please report it",
                                what.substr(0, what.find('\n'))));
  }
}

ExitStatus Fail(const Status& status) {
  WriteToStderr("error: " + status.message() + "\n");
  const bool check =
      status.code() == StatusCode::kInternal || status.code() == StatusCode::kSelfTestFailed;
  return check ? kCheckFailed : kBadInput;
}

int Report(const Invocation& invocation, const Result<Answer>& answer) {
  if (!answer.ok()) return Fail(answer.status());
  const std::string text =
      invocation.options.json
          ? answer->json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) +
                '\n'
          : Printable(answer->text);
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    return Fail(IoError("cannot write the result to standard output"));
  }
  // As a shell reports it.
  if (answer->signal != 0) return 128 + answer->signal;
  return answer->failed_check.empty() ? kDone : Fail(Internal(answer->failed_check));
}

int StartWorkers(const Invocation& invocation) {
  const Options& options = invocation.options;
  const Result<int> status = RunWorkers(options.worker_count, options.arguments);
  if (status.ok()) return *status;
  const bool resumable =
      invocation.command == Command::kTrain && status.status().code() == StatusCode::kInternal;
  return Fail({status.status().code(),
               status.status().message() +
                   (resumable ? "; add --resume to go on from the last checkpoint" : "")});
}

// For the commands that workers can share.
int RunInGroup(Invocation invocation) {
  using namespace std::chrono_literals;
  const int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  std::unique_ptr<WorkerGroup> workers;
  const auto end_all = [&](const Status& status) {
    // Most errors strike every worker, and the leader's message is enough.
    if (!workers->is_leader()) std::this_thread::sleep_for(2s);
    dup2(errors, STDERR_FILENO);
    const ExitStatus exit_status =
        Fail(workers->is_leader() ? status
                                  : At(fmt::format("worker {}", workers->shard().index), status));
    // mpirun must pass the message on first, and MPI's own adds nothing.
    std::this_thread::sleep_for(200ms);
    dup2(nowhere, STDERR_FILENO);
    workers->Abort(exit_status);
  };
  auto joined = JoinWorkers(invocation.options.worker_timeout, end_all);
  if (!joined.ok()) return Fail(joined.status());
  workers = *std::move(joined);
  if (workers->is_solo() && invocation.options.worker_count > 1) return StartWorkers(invocation);
  if (!workers->is_leader()) dup2(nowhere, STDERR_FILENO);
  invocation.options.workers = workers.get();
  const Result<Answer> answer = Execute(invocation);
  if (!answer.ok() && !workers->is_solo()) end_all(answer.status());
  return workers->is_leader() ? Report(invocation, answer) : kDone;
}

// A write then fails with an error. A handler, unlike SIG_IGN, does not pass to other programs.
void SurviveFailedWrites() {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
  sigaction(SIGXFSZ, &action, nullptr);
}

int Main(int argc, const char* const* argv) {
  SurviveFailedWrites();
  auto parsed = Parse(argc, argv);
  if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
  auto& invocation = std::get<Invocation>(parsed);
  if (isatty(STDERR_FILENO) != 0) invocation.options.call.callbacks.on_progress = ProgressBar();
  if (invocation.command == Command::kCalibrate || invocation.command == Command::kTrain) {
    return RunInGroup(std::move(invocation));
  }
  return Report(invocation, Execute(invocation));
}

}  // namespace

}  // namespace tare::cli

int main(int argc, char** argv) { return tare::cli::Main(argc, argv); }
