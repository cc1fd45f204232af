#include <cstdlib>
#include <map>

#include "tests/end_to_end/program.h"

namespace tare {
namespace {

using testing::HasSubstr;

std::map<std::string, Json> Checks() {
  std::map<std::string, Json> by_name;
  const Json answer = TareJson({"doctor"});
  for (const Json& check : answer.at("checks")) by_name[check.at("name")] = check;
  return by_name;
}

TEST(DoctorTest, ReportsWhatIsThereAndARemedyForWhatIsNot) {
  unsetenv("TARE_KIT");
  EXPECT_THAT(Checks().at("emulator").at("remedy").get<std::string>(), HasSubstr("validate"));

  setenv("TARE_KIT", "tools/cross/kit", 1);
  setenv("LD_LIBRARY_PATH", "tests/end_to_end", 1);
  const std::map<std::string, Json> checks = Checks();
  for (const char* name : {"libtorch", "driver", "mpi", "toolchains", "emulator"}) {
    EXPECT_EQ(checks.at(name).at("ok"), true) << name;
  }
  EXPECT_EQ(checks.at("driver").at("found"), "for CUDA 13.1");
  EXPECT_THAT(checks.at("mpi").at("found").get<std::string>(),
              testing::ContainsRegex("MPICH [0-9]"));
  EXPECT_EQ(checks.at("cards").at("found"), "Fake GPU (sm_61, 8 GiB)");
  EXPECT_THAT(checks.at("cards").at("remedy").get<std::string>(), HasSubstr("sm_75"));
}

}  // namespace
}  // namespace tare
