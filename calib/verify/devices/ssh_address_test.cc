#include "calib/verify/devices/ssh_address.h"

#include "tests/support/results.h"

namespace tare {
namespace {

TEST(SshAddressTest, ReadsEveryForm) {
  const struct {
    const char* url;
    SshAddress want;
  } cases[] = {
      {"ssh://my_board", {"", "my_board", {}}},
      {"ssh://pi@pi-4.local:2222", {"pi", "pi-4.local", 2222}},
      {"ssh://ann@corp.example@192.0.2.1", {"ann@corp.example", "192.0.2.1", {}}},
      {"ssh://[::1]:65535", {"", "::1", 65535}},
      {"ssh://root@[fe80::1%usb0]", {"root", "fe80::1%usb0", {}}},
  };
  for (const auto& c : cases) {
    const SshAddress address = Must(ParseSshAddress(c.url));
    EXPECT_EQ(address.user, c.want.user) << c.url;
    EXPECT_EQ(address.host, c.want.host) << c.url;
    EXPECT_EQ(address.port, c.want.port) << c.url;
    EXPECT_EQ(ToUrl(address), c.url);
  }
  EXPECT_EQ(Must(ParseSshAddress("ssh://board:22/")).port, 22);
}

TEST(SshAddressTest, RefusesOptionsShellCodeAndSlips) {
  const struct {
    const char* url;
    const char* want;
  } cases[] = {
      {"board", "does not start with ssh://"},
      {"ssh://pi@", "names no host"},
      {"ssh://@board", R"(the user "")"},
      {"ssh://-V", R"(the host "-V")"},
      {"ssh://-V@board", R"(the user "-V")"},
      {"ssh://$(id)", "the host"},
      {"ssh://`id`@board", "the user"},
      {"ssh://a;b", "the host"},
      {"ssh://a\nb", R"(the host "a\nb")"},
      {"ssh://board/home", "the host"},
      {"ssh://pi:secret@board", "the user"},
      {"ssh://[fe80::1%$(id)]", "is not an IPv6 address"},
      {"ssh://[board]", "is not an IPv6 address"},
      {"ssh://fe80::1", "needs brackets"},
      {"ssh://[::1]22", R"("22" follows the host)"},
      {"ssh://board:", "the port"},
      {"ssh://board:0", "the port"},
      {"ssh://board:65536", "the port"},
      {"ssh://board:99999999999", "the port"},
      {"ssh://board:22x", "the port"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(ErrorOf(ParseSshAddress(c.url)), testing::HasSubstr(c.want)) << c.url;
  }
}

}  // namespace
}  // namespace tare
