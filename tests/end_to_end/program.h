#ifndef TARE_TESTS_END_TO_END_PROGRAM_H_
#define TARE_TESTS_END_TO_END_PROGRAM_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/test_files.h"

namespace tare {

inline constexpr const char* kTare = "calib/cli/tare";

using Arguments = std::vector<std::string>;
using Json = nlohmann::json;

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// Starts the real program. Throws if a signal ends it.
Outcome Tare(Arguments arguments);
// What happens to a running program, once a file exists.
struct Accident {
  std::filesystem::path trigger;
  std::function<void(pid_t)> strike = [](pid_t process) { kill(process, SIGINT); };
};
// As Tare, for any program.
Outcome Start(const char* program, Arguments arguments, const Accident& accident = {});
// Adds --json. Throws unless the program succeeds.
Json TareJson(Arguments arguments);
// The message of a command that must end with status 2, and print no result.
std::string Refusal(const Arguments& arguments);

// Uniform in [-1, 1), and the same for the same seed.
Array RandomArray(const std::vector<int64_t>& shape, unsigned seed = 0);
// Equal shapes, and no value further off than `share` of the range of `want` and zero.
testing::AssertionResult IsNear(const Array& got, const Array& want, double share);

// Gives each test a folder, with names for the usual files in it.
class ProgramTest : public testing::Test {
 protected:
  const std::filesystem::path folder_ = MakeTestFolder();
  const std::filesystem::path data_ = folder_ / "data.npz";
  const std::filesystem::path quantized_ = folder_ / "model.tare";
  const std::filesystem::path outputs_ = folder_ / "outputs.npz";
};

inline std::filesystem::path TestData(const std::string& name) {
  return "tests/end_to_end/testdata/" + name;
}

}  // namespace tare

#endif  // TARE_TESTS_END_TO_END_PROGRAM_H_
