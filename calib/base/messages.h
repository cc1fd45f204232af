#ifndef TARE_CALIB_BASE_MESSAGES_H_
#define TARE_CALIB_BASE_MESSAGES_H_

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "calib/base/interface/callbacks.h"

namespace tare {

// Sends this thread's messages and progress to the callbacks, which must outlive it.
class ScopedCallbacks {
 public:
  explicit ScopedCallbacks(const Callbacks& callbacks);
  ScopedCallbacks(const ScopedCallbacks&) = delete;
  ScopedCallbacks& operator=(const ScopedCallbacks&) = delete;
  ~ScopedCallbacks();

 private:
  const Callbacks* outer_;
};

// Where fmt::print would throw, at a closed pipe or a full disk, the work goes on.
void WriteToStderr(std::string_view text);
// What happens to a message without a callback.
void PrintMessage(MessageKind kind, std::string_view text);

void SendMessage(MessageKind kind, std::string_view text);
void SendProgress(const Progress& progress);

template <typename... Arguments>
void LogInfo(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  SendMessage(MessageKind::kInfo, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <typename... Arguments>
void LogNote(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  SendMessage(MessageKind::kNote, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <typename... Arguments>
void LogWarning(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  SendMessage(MessageKind::kWarning, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace tare

#endif  // TARE_CALIB_BASE_MESSAGES_H_
