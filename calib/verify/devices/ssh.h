#ifndef TARE_CALIB_VERIFY_DEVICES_SSH_H_
#define TARE_CALIB_VERIFY_DEVICES_SSH_H_

#include <chrono>
#include <filesystem>
#include <functional>
#include <string_view>

#include "calib/base/channel.h"                // IWYU pragma: export
#include "calib/verify/devices/ssh_address.h"  // IWYU pragma: export
#include "sdk/base/status.h"

namespace tare {

// Copies the program for the device's architecture there and starts it without
// arguments, in one connection of the `ssh` on PATH, with the user's configuration.
// The copy is deleted before it starts, and it is killed when the connection closes.
// The architecture is "x86_64", "aarch64" or "armv7".
//
// `patience` bounds each silence, and is set on the returned channel. At a terminal,
// logging in may take two minutes more, for ssh's prompts.
Result<Channel> StartOverSsh(
    const SshAddress& address,
    const std::function<Result<std::filesystem::path>(std::string_view architecture)>& program_for,
    std::chrono::milliseconds patience);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_DEVICES_SSH_H_
