// Text over a Channel, for tests.
#ifndef TARE_TESTS_SUPPORT_PROCESSES_H_
#define TARE_TESTS_SUPPORT_PROCESSES_H_

#include <chrono>
#include <random>
#include <string>
#include <string_view>
#include <thread>

#include "calib/base/channel.h"
#include "sdk/base/errors.h"

namespace tare {

inline Status Send(Channel& channel, std::string_view text) {
  return channel.Write(std::as_bytes(std::span(text)));
}

inline Result<std::string> Receive(Channel& channel, size_t size) {
  std::string text(size, '\0');
  TARE_RETURN_IF_ERROR(channel.Read(std::as_writable_bytes(std::span(text))));
  return text;
}

inline Result<std::string> Exchange(Channel& channel, std::string_view text) {
  TARE_RETURN_IF_ERROR(Send(channel, text));
  return Receive(channel, text.size());
}

inline std::string RandomBytes(size_t size) {
  std::mt19937 random(1);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

// Whether the condition comes true within ten seconds.
inline bool Eventually(const auto& condition) {
  for (int tries = 0; tries < 500; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

}  // namespace tare

#endif  // TARE_TESTS_SUPPORT_PROCESSES_H_
