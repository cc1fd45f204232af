#include "tests/end_to_end/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>
#include <utility>

namespace tare {

Outcome Tare(Arguments arguments) { return Start(kTare, std::move(arguments)); }

Outcome Start(const char* program, Arguments arguments, const Accident& accident) {
  arguments.insert(arguments.begin(), program);
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& text) { return text.data(); });

  const std::filesystem::path folder = MakeTestFolder();
  const std::filesystem::path out = folder / "out";
  const std::filesystem::path err = folder / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, program, &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start the program");

  if (!accident.trigger.empty()) {
    siginfo_t ended{};
    while (!std::filesystem::exists(accident.trigger) && ended.si_pid == 0) {
      usleep(1000);
      waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    if (ended.si_pid == 0) accident.strike(child);
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || !WIFEXITED(status)) {
    throw std::runtime_error(testing::PrintToString(arguments) + " crashed: " + ReadBytes(err));
  }
  return {WEXITSTATUS(status), ReadBytes(out), ReadBytes(err)};
}

Json TareJson(Arguments arguments) {
  arguments.emplace_back("--json");
  const Outcome outcome = Tare(std::move(arguments));
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return Json::parse(outcome.out);
}

std::string Refusal(const Arguments& arguments) {
  const Outcome outcome = Tare(arguments);
  EXPECT_EQ(outcome.status, 2) << testing::PrintToString(arguments);
  EXPECT_EQ(outcome.out, "");
  return outcome.err;
}

Array RandomArray(const std::vector<int64_t>& shape, unsigned seed) {
  Array array{shape, std::vector<float>(ElementCount(ToShape(shape)).factor())};
  std::mt19937 random(seed);
  for (float& value : array.values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return array;
}

testing::AssertionResult IsNear(const Array& got, const Array& want, double share) {
  if (got.shape != want.shape) {
    return testing::AssertionFailure() << "the shape is " << testing::PrintToString(got.shape)
                                       << ", not " << testing::PrintToString(want.shape);
  }
  const auto [min, max] = std::ranges::minmax(want.values);
  const double tolerance = share * (std::max(max, 0.0f) - std::min(min, 0.0f));
  for (size_t i = 0; i < want.values.size(); ++i) {
    if (std::abs(got.values[i] - want.values[i]) <= tolerance) continue;
    return testing::AssertionFailure() << "value " << i << " is " << got.values[i]
                                       << ", not within " << tolerance << " of " << want.values[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace tare
