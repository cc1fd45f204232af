#include "calib/base/messages.h"

#include <cstdio>

#include "calib/base/text.h"

namespace tare {
namespace {

thread_local const Callbacks* current_callbacks = nullptr;

}  // namespace

ScopedCallbacks::ScopedCallbacks(const Callbacks& callbacks)
    : outer_(std::exchange(current_callbacks, &callbacks)) {}

ScopedCallbacks::~ScopedCallbacks() { current_callbacks = outer_; }

void WriteToStderr(std::string_view text) { std::fputs(Printable(text).c_str(), stderr); }

void PrintMessage(MessageKind kind, std::string_view text) {
  const char* prefix = kind == MessageKind::kNote ? "note: " : "warning: ";
  WriteToStderr(fmt::format("{}{}\n", kind == MessageKind::kInfo ? "" : prefix, text));
}

void SendMessage(MessageKind kind, std::string_view text) {
  if (current_callbacks != nullptr && current_callbacks->on_message) {
    current_callbacks->on_message(kind, text);
  } else {
    PrintMessage(kind, text);
  }
}

void SendProgress(const Progress& progress) {
  if (current_callbacks != nullptr && current_callbacks->on_progress) {
    current_callbacks->on_progress(progress);
  }
}

}  // namespace tare
