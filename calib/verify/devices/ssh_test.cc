#include "calib/verify/devices/ssh.h"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <future>

#include "tests/sshd/loopback_sshd.h"
#include "tests/support/processes.h"
#include "tests/support/results.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

fs::path WriteProgram(const std::string& name, const std::string& script) {
  fs::path path = fs::path(testing::TempDir()) / name;
  std::ofstream(path, std::ios::binary) << "#!/bin/sh\n" << script;
  return path;
}

class SshTest : public testing::Test {
 protected:
  Result<Channel> Start(const fs::path& program = "/bin/cat") {
    return StartOverSsh(address, [&](std::string_view) { return program; }, 30s);
  }

  // No file and no process.
  bool DeviceBecomesClean() const {
    return Eventually(
        [&] { return fs::is_empty(sshd.temporary_folder()) && sshd.SessionProcesses().empty(); });
  }

  LoopbackSshd sshd;
  SshAddress address = Must(ParseSshAddress(sshd.url()));
};

TEST_F(SshTest, RunsAProgramInOneConnectionAndLeavesNothing) {
  {
    Channel remote = Must(Start());
    EXPECT_TRUE(fs::is_empty(sshd.temporary_folder()));
    EXPECT_FALSE(sshd.SessionProcesses().empty());
    // With a terminal, ssh would hang up at "~.".
    const std::string bytes = "\n~.\r\n" + RandomBytes(100'000);
    EXPECT_TRUE(Must(Exchange(remote, bytes)) == bytes);
  }
  EXPECT_EQ(sshd.connections_accepted(), 1);
  EXPECT_TRUE(DeviceBecomesClean());
}

TEST_F(SshTest, UsesAnAliasAndSkipsWhatLoginScriptsPrint) {
  address = {.host = std::string(LoopbackSshd::kAlias)};
  sshd.SetLoginScript("echo Welcome; echo warning >&2; printf %9000s unfinished");
  Channel remote = Must(Start());
  EXPECT_EQ(Must(Exchange(remote, "ping")), "ping");
}

TEST_F(SshTest, NamesStayText) {
  const std::string name = "a b;$(touch ran)`touch ran`*";
  sshd.SetLoginScript(fmt::format(R"(cd "$TMPDIR"; TMPDIR=$TMPDIR/'{}'; mkdir "$TMPDIR")", name));
  Channel remote = Must(Start(WriteProgram(name + "'\"", "exec cat")));
  EXPECT_EQ(Must(Exchange(remote, "ping")), "ping");
  EXPECT_TRUE(fs::remove(sshd.temporary_folder() / name));
  EXPECT_TRUE(fs::is_empty(sshd.temporary_folder()));
  EXPECT_FALSE(fs::exists("ran"));

  address.user = name;
  EXPECT_THAT(ErrorOf(Start()), HasSubstr("must be letters"));
  EXPECT_EQ(sshd.connections_accepted(), 1);
}

TEST_F(SshTest, ChoosesTheProgramByKernelAndUserland) {
  const struct {
    const char* system;
    const char* machine;
    int elf_class;  // 1 for 32 bits, 2 for 64.
    const char* want;
  } cases[] = {
      {"Linux", "x86_64", 2, "wants x86_64"},
      {"Linux", "aarch64", 2, "wants aarch64"},
      {"Linux", "aarch64", 1, "wants armv7"},
      {"Linux", "armv7l", 1, "wants armv7"},
      {"Linux", "armv8l", 1, "wants armv7"},
      {"Linux", "armv6l", 1, R"(the device is "armv6l")"},
      {"Linux", "x86_64", 1, R"("x86_64" with a 32-bit system)"},
      {"Darwin", "x86_64", 2, R"(runs "Darwin"; Tare supports only Linux)"},
  };
  const auto refuse = [](std::string_view architecture) -> Result<fs::path> {
    return Unsupported(fmt::format("wants {}", architecture));
  };
  for (const auto& c : cases) {
    sshd.ReplaceTool("uname",
                     fmt::format("[ $1 = -s ] && echo {} || echo {}", c.system, c.machine));
    sshd.ReplaceTool("head", fmt::format(R"(printf '\177ELF\00{}')", c.elf_class));
    EXPECT_THAT(ErrorOf(StartOverSsh(address, refuse, 30s)), HasSubstr(c.want));
  }
  EXPECT_TRUE(DeviceBecomesClean());
}

TEST_F(SshTest, ReportsWhatIsMissingOnThisSide) {
  EXPECT_THAT(ErrorOf(Start("absent")), HasSubstr("the program 'absent': No such file"));
  // The server's destructor restores PATH.
  setenv("PATH", sshd.temporary_folder().c_str(), 1);
  EXPECT_THAT(ErrorOf(Start()), HasSubstr("cannot start 'ssh': it is not on PATH; install"));
}

TEST_F(SshTest, ReportsARefusedConnection) {
  sshd.RefuseConnections();
  EXPECT_THAT(ErrorOf(Start()),
              AllOf(StartsWith("cannot log in"), HasSubstr("Connection refused")));
}

TEST_F(SshTest, ReportsFailedAuthentication) {
  address.user = "stranger";
  EXPECT_THAT(ErrorOf(Start()), HasSubstr("Permission denied (publickey)"));
}

TEST_F(SshTest, ReportsAnUnusableTemporaryFolder) {
  const fs::path large = WriteProgram("large", std::string(5'000'000, '#'));
  const struct {
    const char* login_script;
    const char* want;
  } cases[] = {
      {"TMPDIR=$TMPDIR/absent", "cannot write to"},
      {"trap '' XFSZ; ulimit -f 8", "no room for 5000010 bytes in"},
  };
  for (const auto& c : cases) {
    sshd.SetLoginScript(c.login_script);
    EXPECT_THAT(ErrorOf(Start(large)), AllOf(HasSubstr(c.want), HasSubstr("set TMPDIR")));
  }
  // exec fails without the mode just as it does on a noexec mount.
  sshd.ReplaceTool("chmod", "true");
  EXPECT_THAT(ErrorOf(Start()), AllOf(HasSubstr("noexec"), HasSubstr("set TMPDIR")));
  EXPECT_TRUE(DeviceBecomesClean());
}

TEST_F(SshTest, ConnectionLostWhileCopyingLeavesNothing) {
  // Keeps a part of the program, then waits for the end of the input.
  sshd.ReplaceTool("head",
                   R"([ $# = 3 ] || { echo part; touch "$HOME/copying"; cat >/dev/null; })");
  auto started = std::async(std::launch::async, [&] { return ErrorOf(Start()); });
  EXPECT_TRUE(Eventually([&] { return fs::exists(sshd.temporary_folder() / "../copying"); }));
  EXPECT_FALSE(fs::is_empty(sshd.temporary_folder()));
  sshd.DropConnections();
  EXPECT_THAT(started.get(), HasSubstr("cannot copy the program: ssh exited with status 255"));
  EXPECT_TRUE(DeviceBecomesClean());
}

TEST_F(SshTest, ReportsAConnectionLostWhileRunning) {
  Channel remote = Must(Start());
  sshd.DropConnections();
  EXPECT_THAT(ErrorOf(Exchange(remote, "ping")), HasSubstr("ssh exited with status 255"));
  EXPECT_TRUE(DeviceBecomesClean());
}

TEST_F(SshTest, PassesOnTheProgramsOwnError) {
  Channel remote = Must(Start(WriteProgram("failing", "echo bad model >&2; exit 7")));
  EXPECT_EQ(ErrorOf(Receive(remote, 1)), "ssh exited with status 7:\n  bad model");
}

TEST_F(SshTest, KillsAHungProgram) {
  Channel remote = Must(Start(WriteProgram("hung", "exec sleep 600")));
  remote.set_patience(100ms);
  EXPECT_THAT(ErrorOf(Receive(remote, 1)), StartsWith("ssh gave no answer for 0.1 s"));
  EXPECT_TRUE(DeviceBecomesClean());
}

TEST_F(SshTest, GivesUpOnALoginThatNeverEnds) {
  sshd.SetLoginScript("while echo wait; do sleep 0.1; done");
  EXPECT_THAT(ErrorOf(StartOverSsh(
                  address, [](std::string_view) { return "/bin/cat"; }, 2s)),
              HasSubstr("check its login scripts"));
}

TEST_F(SshTest, GivesUpOnADeviceThatStopsAnswering) {
  Channel remote = Must(StartOverSsh(address, [](std::string_view) { return "/bin/cat"; }, 2500ms));
  sshd.FreezeConnections();
  EXPECT_THAT(ErrorOf(Exchange(remote, "ping")), HasSubstr("gave no answer for 2.5 s"));
}

}  // namespace
}  // namespace tare
