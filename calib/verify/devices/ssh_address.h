#ifndef TARE_CALIB_VERIFY_DEVICES_SSH_ADDRESS_H_
#define TARE_CALIB_VERIFY_DEVICES_SSH_ADDRESS_H_

#include <optional>
#include <string>
#include <string_view>

#include "sdk/base/status.h"

namespace tare {

// What is empty or unset is left to the user's ssh configuration.
struct SshAddress {
  std::string user;
  std::string host;  // A name, an alias, or an IP address without brackets.
  std::optional<int> port;
};

// Reads ssh://[USER@]HOST[:PORT], with IPv6 in brackets. Refuses names that ssh could
// take for an option, or that a shell (a ProxyCommand's, say) could expand.
Result<SshAddress> ParseSshAddress(std::string_view url);

std::string ToUrl(const SshAddress& address);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_DEVICES_SSH_ADDRESS_H_
