#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <string_view>

#include "calib/cli/commands.h"
#include "calib/cli/parse.h"
#include "calib/engine/engine.h"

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
  }
  std::abort();
}

// LibTorch reports by exception, with a stack trace after the first line.
Result<Answer> Execute(const Invocation& invocation) {
  try {
    SetTorchThreads(invocation.options.threads);
    return Dispatch(invocation);
  } catch (const std::exception& error) {
    const std::string_view what = error.what();
    if (what.find("alloc") != std::string_view::npos) {
      return Status(StatusCode::kOutOfMemory, "out of memory; try a smaller --batch-size");
    }
    return Internal(fmt::format("{}; this is a fault in Tare, please report it",
                                what.substr(0, what.find('\n'))));
  }
}

ExitStatus Fail(const Status& status) {
  fmt::print(stderr, "error: {}\n", status.message());
  const bool check =
      status.code() == StatusCode::kInternal || status.code() == StatusCode::kSelfTestFailed;
  return check ? kCheckFailed : kBadInput;
}

int Main(int argc, const char* const* argv) {
  const auto parsed = Parse(argc, argv);
  if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
  const auto& invocation = std::get<Invocation>(parsed);

  const Result<Answer> answer = Execute(invocation);
  if (!answer.ok()) return Fail(answer.status());
  const std::string text =
      invocation.options.json
          ? answer->json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) +
                '\n'
          : answer->text;
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    return Fail(IoError("cannot write the result to standard output"));
  }
  // As a shell reports it.
  if (answer->signal != 0) return 128 + answer->signal;
  return answer->failed_check.empty() ? kDone : Fail(Internal(answer->failed_check));
}

}  // namespace
}  // namespace tare::cli

int main(int argc, char** argv) { return tare::cli::Main(argc, argv); }
