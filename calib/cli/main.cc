#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "calib/cli/commands.h"
#include "calib/cli/parse.h"
#include "calib/verify/engine.h"
#include "calib/base/messages.h"
#include "calib/base/text.h"
#include "calib/base/workers/launch.h"
#include "calib/base/workers/mpi_group.h"
#include "calib/base/memory.h"

namespace tare::cli {
namespace {

Result<Answer> Dispatch(const Invocation& invocation, WorkerGroup& workers) {
  switch (invocation.command) {
    case Command::kDemo:
      return Demo(invocation.options);
    case Command::kInspect:
      return Inspect(invocation.options);
    case Command::kCalibrate:
      return Calibrate(invocation.options, workers);
    case Command::kTrain:
      return Train(invocation.options, workers);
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
Result<Answer> Execute(const Invocation& invocation, WorkerGroup& workers) {
  try {
    SetTorchThreads(invocation.options.threads);
    return Dispatch(invocation, workers);
  } catch (const std::exception& error) {
    if (const auto status = ExplainOutOfMemory(error, /*batch_size=*/0)) return *status;
    const std::string_view what = error.what();
    return Internal(fmt::format("{}; this is a fault in Tare, please report it",
                                what.substr(0, what.find('\n'))));
  }
}

ExitStatus Fail(const Status& status) {
  Tell("error: {}\n", status.message());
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

int RunAsWorker(Invocation invocation, const Launch& launch) {
  using namespace std::chrono_literals;
  Options& options = invocation.options;
  options.worker_index = launch.local_index;
  if (!options.threads_given) {
    options.threads = std::max(options.threads / static_cast<int>(launch.local_workers), 1);
  }
  const int errors = dup(STDERR_FILENO);
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  std::unique_ptr<MpiGroup> workers;
  const auto end_all = [&](const Status& status) {
    // Most errors strike every worker, and the leader's message is enough.
    if (!workers->is_leader()) std::this_thread::sleep_for(2s);
    dup2(errors, STDERR_FILENO);
    const ExitStatus exit_status = Fail(
        workers->is_leader() ? status : At(fmt::format("worker {}", workers->shard().index), status));
    // mpirun must pass the message on first, and MPI's own adds nothing.
    std::this_thread::sleep_for(200ms);
    dup2(nowhere, STDERR_FILENO);
    workers->Abort(exit_status);
  };
  auto joined = MpiGroup::Join(options.worker_timeout, end_all);
  if (!joined.ok()) return Fail(joined.status());
  workers = *std::move(joined);
  if (!workers->is_leader()) dup2(nowhere, STDERR_FILENO);

  const Result<Answer> answer = Execute(invocation, *workers);
  if (!answer.ok()) end_all(answer.status());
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
  const auto parsed = Parse(argc, argv);
  if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
  const auto& invocation = std::get<Invocation>(parsed);

  const bool trains = invocation.command == Command::kTrain;
  if (trains || invocation.command == Command::kCalibrate) {
    const Result<Launch> launch = FindLaunch();
    if (!launch.ok()) return Fail(launch.status());
    if (launch->workers > 1) return RunAsWorker(invocation, *launch);
  }
  if (invocation.options.workers == 1) return Report(invocation, Execute(invocation, WorkerGroup::Solo()));
  const Result<int> status = RunWorkers(invocation.options.workers, invocation.options.arguments);
  if (status.ok()) return *status;
  const bool resumable = trains && status.status().code() == StatusCode::kInternal;
  return Fail({status.status().code(),
               status.status().message() +
                   (resumable ? "; add --resume to go on from the last checkpoint" : "")});
}

}  // namespace
}  // namespace tare::cli

int main(int argc, char** argv) { return tare::cli::Main(argc, argv); }
