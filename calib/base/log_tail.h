#ifndef TARE_CALIB_BASE_LOG_TAIL_H_
#define TARE_CALIB_BASE_LOG_TAIL_H_

#include <atomic>
#include <string>
#include <thread>

#include "calib/base/descriptor.h"

namespace tare {

// Empties a pipe in the background, so that its writer never blocks, and keeps
// the end of the text.
class LogTail {
 public:
  explicit LogTail(Descriptor pipe);
  ~LogTail();

  // Stops reading. Returns the last lines, each indented after a newline, and
  // without control characters, which could command the user's terminal.
  std::string Finish();

 private:
  void Collect();
  void Stop();

  Descriptor pipe_;
  std::string text_;
  std::atomic<bool> stopping_ = false;
  std::thread reader_;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_LOG_TAIL_H_
