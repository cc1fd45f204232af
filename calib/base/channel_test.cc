#include "calib/base/channel.h"

#include <csignal>

#include "tests/support/processes.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using namespace std::chrono_literals;

Channel Shell(const std::string& script) { return Must(Channel::Start({"sh", "-c", script})); }

TEST(ChannelTest, CarriesMoreThanAPipeHolds) {
  const std::string bytes = RandomBytes(3'000'000);
  // tail answers only when it has everything.
  Channel channel = Shell("head -c 3000000 | tail -c 3000000");
  EXPECT_TRUE(Must(Exchange(channel, bytes)) == bytes);
}

TEST(ChannelTest, ArgumentsStayText) {
  const std::string text = "$(echo a) `echo b`; * 'c' \"$HOME\"\n";
  Channel channel = Must(Channel::Start({"printf", "%s", text}));
  EXPECT_EQ(Must(Receive(channel, text.size())), text);
}

TEST(ChannelTest, SaysWhyItCannotStart) {
  EXPECT_EQ(ErrorOf(Channel::Start({"tare-absent"})),
            "cannot start 'tare-absent': it is not on PATH");
  EXPECT_EQ(ErrorOf(Channel::Start({"/dev/null"})), "cannot start '/dev/null': Permission denied");
  EXPECT_EQ(ErrorOf(Channel::Start({})), "cannot start an empty command");
}

TEST(ChannelTest, SaysHowTheChildEnded) {
  const struct {
    const char* why;
    const char* script;
    const char* want;
  } cases[] = {
      {"half an answer", "printf x", "sh exited with status 0"},
      {"its own words", "echo no model >&2; exit 3", "sh exited with status 3:\n  no model"},
      {"a signal", "kill -KILL $$", "sh was killed by signal 9 (Killed)"},
      {"control characters", R"(printf 'a\033[2J\r\n' >&2)", "sh exited with status 0:\n  a[2J"},
      {"a grandchild holds the streams", "exec 3<&0; cat <&3 & exit 4", "sh exited with status 4"},
      {"alive but mute", "exec sleep 60 >&-", "sh closed its output"},
  };
  for (const auto& c : cases) {
    Channel channel = Shell(c.script);
    const Status status = Receive(channel, 2).status();
    EXPECT_EQ(status.code(), StatusCode::kIoError) << c.why;
    EXPECT_EQ(status.message(), c.want) << c.why;
    EXPECT_EQ(ErrorOf(Send(channel, "again")), c.want) << c.why;
  }
}

TEST(ChannelTest, WritingToADeadChildRaisesNoSignal) {
  std::signal(SIGPIPE, SIG_DFL);
  Channel channel = Shell("exit 5");
  EXPECT_EQ(ErrorOf(Send(channel, std::string(8'000'000, 'x'))), "sh exited with status 5");
}

TEST(ChannelTest, KeepsOnlyTheEndOfAFloodOnStderr) {
  Channel channel = Shell("seq 200000 >&2; exit 1");
  EXPECT_EQ(ErrorOf(Receive(channel, 1)),
            "sh exited with status 1:\n  199993\n  199994\n  199995\n  199996\n  199997\n"
            "  199998\n  199999\n  200000");
}

TEST(ChannelTest, GivesUpOnSilence) {
  Channel unread = Shell("exec sleep 60");
  unread.set_patience(100ms);
  EXPECT_EQ(ErrorOf(Send(unread, std::string(8'000'000, 'x'))), "sh gave no answer for 0.1 s");

  Channel chatty = Shell("echo busy >&2; printf x; while :; do echo busy >&2; done");
  Must(Receive(chatty, 1));
  chatty.set_patience(100ms);
  EXPECT_THAT(ErrorOf(Receive(chatty, 1)), testing::StartsWith("sh gave no answer for 0.1 s:\n"));
}

TEST(ChannelTest, ProgressRenewsPatience) {
  Channel channel = Shell("for i in $(seq 12); do printf x; sleep 0.1; done");
  channel.set_patience(1s);
  EXPECT_EQ(Must(Receive(channel, 12)), std::string(12, 'x'));
}

TEST(ChannelTest, ChildrenInheritNothingFromOtherChannels) {
  const auto descriptors_of_a_child = [] {
    Channel channel = Shell("ls /proc/self/fd | wc -l >&2");
    return ErrorOf(Receive(channel, 1));
  };
  const std::string alone = descriptors_of_a_child();
  const Channel other = Shell("cat");
  EXPECT_EQ(descriptors_of_a_child(), alone);
}

TEST(ChannelTest, DestructorReapsAChildThatWillNotEnd) {
  pid_t pid = 0;
  {
    Channel channel = Shell("trap '' TERM; printf %10d $$; exec sleep 600");
    pid = std::stoi(Must(Receive(channel, 10)));
    ASSERT_EQ(kill(pid, 0), 0);
  }
  EXPECT_EQ(kill(pid, 0), -1);
}

}  // namespace
}  // namespace tare
