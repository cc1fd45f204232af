#include "calib/base/log_tail.h"

#include <poll.h>

#include <cerrno>
#include <deque>
#include <sstream>
#include <vector>

namespace tare {
namespace {

constexpr size_t kKeptBytes = 2048;
constexpr size_t kKeptLines = 8;
// The most that a pipe holds, so one read empties it.
constexpr size_t kPipeBytes = 1 << 20;
constexpr int kStopCheckMs = 100;

}  // namespace

LogTail::LogTail(Descriptor pipe) : pipe_(std::move(pipe)), reader_([this] { Collect(); }) {}

LogTail::~LogTail() { Stop(); }

void LogTail::Stop() {
  stopping_ = true;
  if (reader_.joinable()) reader_.join();
}

// The pipe may never end: a shared ssh connection outlives the ssh that opened it.
void LogTail::Collect() {
  std::vector<char> buffer(kPipeBytes);
  for (bool last = false; !last;) {
    last = stopping_;
    pollfd request{.fd = pipe_.get(), .events = POLLIN};
    if (poll(&request, 1, last ? 0 : kStopCheckMs) <= 0) continue;
    const ssize_t count = read(pipe_.get(), buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return;
    text_.append(buffer.data(), count);
    if (text_.size() > kKeptBytes) text_.erase(0, text_.size() - kKeptBytes);
  }
}

std::string LogTail::Finish() {
  Stop();
  std::deque<std::string> lines;
  std::istringstream text(text_);
  for (std::string line; std::getline(text, line);) {
    std::erase_if(line, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; });
    if (!line.empty()) lines.push_back(line);
    if (lines.size() > kKeptLines) lines.pop_front();
  }
  std::string tail;
  for (const std::string& line : lines) tail += "\n  " + line;
  return tail;
}

}  // namespace tare
