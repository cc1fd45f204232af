#ifndef TARE_CALIB_BASE_CHANNEL_H_
#define TARE_CALIB_BASE_CHANNEL_H_

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sdk/base/status.h"

namespace tare {

// A child process, with its stdin and stdout. Use each from one thread at a time.
//
// An error says how the child ended or how long it was silent, and quotes the
// last lines of its stderr, which is shown nowhere else. After an error the child
// is gone, and every call returns that error again.
class Channel {
 public:
  // Looks for command[0] on PATH. No shell sees the arguments.
  static Result<Channel> Start(const std::vector<std::string>& command);

  Channel(Channel&&) noexcept;
  Channel& operator=(Channel&&) noexcept;
  // Closes the child's stdin, gives it a second to exit, then kills it.
  ~Channel();

  // How long Write and Read wait without any progress. Unset: forever.
  void set_patience(std::optional<std::chrono::milliseconds> patience) { patience_ = patience; }

  // Reads nothing meanwhile, so take a large answer before sending the next request.
  Status Write(std::span<const std::byte> bytes);
  // Reads exactly that many bytes.
  Status Read(std::span<std::byte> bytes);
  // Closes the child's stdin, and waits for it to exit, which must be with status 0. Returns the
  // start of what it has printed.
  Result<std::string> Finish(size_t most_bytes);

 private:
  class Child;
  explicit Channel(std::unique_ptr<Child> child);

  std::unique_ptr<Child> child_;
  std::optional<std::chrono::milliseconds> patience_;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_CHANNEL_H_
