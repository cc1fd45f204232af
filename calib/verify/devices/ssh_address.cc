#include "calib/verify/devices/ssh_address.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "sdk/base/errors.h"

namespace tare {
namespace {

constexpr std::string_view kScheme = "ssh://";
constexpr size_t kNotFound = std::string_view::npos;

bool IsPlainName(std::string_view name, std::string_view punctuation = "._-") {
  return !name.empty() && name.front() != '-' && std::ranges::all_of(name, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           punctuation.find(c) != kNotFound;
  });
}

// A board on a direct cable has a link-local address, as in fe80::1%usb0.
bool IsIpv6(std::string_view host) {
  const size_t zone = host.find('%');
  const std::string digits(host.substr(0, zone));
  in6_addr parsed;
  return IsPlainName(digits, ":.") && inet_pton(AF_INET6, digits.c_str(), &parsed) == 1 &&
         (zone == kNotFound || IsPlainName(host.substr(zone + 1)));
}

Status BadName(std::string_view kind, std::string_view name) {
  return InvalidArgument(fmt::format(
      "the {} {:?} must be letters, digits, '.', '_' or '-', and not start with '-'", kind, name));
}

Result<int> ParsePort(std::string_view text) {
  int port = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), port).ptr;
  if (end != text.data() + text.size() || port < 1 || port > 65535) {
    return InvalidArgument(fmt::format("the port {:?} is not a number from 1 to 65535", text));
  }
  return port;
}

Result<SshAddress> Parse(std::string_view rest) {
  if (!rest.starts_with(kScheme)) return InvalidArgument("it does not start with ssh://");
  rest.remove_prefix(kScheme.size());
  if (rest.ends_with('/')) rest.remove_suffix(1);

  SshAddress address;
  // The last '@', because a directory account is called user@domain.
  if (const size_t at = rest.rfind('@'); at != kNotFound) {
    address.user = rest.substr(0, at);
    if (!IsPlainName(address.user, "._-@")) return BadName("user", address.user);
    rest.remove_prefix(at + 1);
  }
  if (const size_t close = rest.find(']'); rest.starts_with('[') && close != kNotFound) {
    address.host = rest.substr(1, close - 1);
    if (!IsIpv6(address.host)) {
      return InvalidArgument(fmt::format("{:?} is not an IPv6 address", address.host));
    }
    rest.remove_prefix(close + 1);
  } else {
    if (IsIpv6(rest)) return InvalidArgument("an IPv6 address needs brackets");
    address.host = rest.substr(0, rest.find(':'));
    if (address.host.empty()) return InvalidArgument("it names no host");
    if (!IsPlainName(address.host)) return BadName("host", address.host);
    rest.remove_prefix(address.host.size());
  }
  if (rest.empty()) return address;
  if (!rest.starts_with(':')) return InvalidArgument(fmt::format("{:?} follows the host", rest));
  TARE_ASSIGN_OR_RETURN(address.port, ParsePort(rest.substr(1)));
  return address;
}

}  // namespace

Result<SshAddress> ParseSshAddress(std::string_view url) {
  Result<SshAddress> address = Parse(url);
  if (address.ok()) return address;
  return InvalidArgument(fmt::format("address {:?}: {}; write ssh://[USER@]HOST[:PORT]", url,
                                     address.status().message()));
}

std::string ToUrl(const SshAddress& address) {
  std::string url(kScheme);
  if (!address.user.empty()) url += address.user + "@";
  url += address.host.find(':') == kNotFound ? address.host : "[" + address.host + "]";
  if (address.port) url += fmt::format(":{}", *address.port);
  return url;
}

}  // namespace tare
