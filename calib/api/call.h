// What surrounds every command.
#ifndef TARE_CALIB_API_CALL_H_
#define TARE_CALIB_API_CALL_H_

#include <fmt/format.h>

#include "calib/api/options.h"
#include "calib/base/memory.h"
#include "calib/base/messages.h"
#include "sdk/base/errors.h"

namespace tare {

int CountCores();

// Sets LibTorch's threads and this thread's callbacks, for as long as it lives.
class CallScope {
 public:
  CallScope(CallOptions options, int usual_threads);
  ~CallScope();

  // With a number of threads.
  const CallOptions& options() const { return options_; }

 private:
  CallOptions options_;
  ScopedCallbacks callbacks_;
  int outer_threads_;
};

// Runs a command, which takes the completed options and returns a Result.
template <typename Command>
auto RunCommand(const CallOptions& call, int usual_threads, const Command& command)
    -> decltype(command(call)) {
  if (call.threads < 0)
    return InvalidArgument(fmt::format("`threads` is {}; use 0 for the default", call.threads));
  const CallScope scope(call, usual_threads);
  return WithinMemory(/*batch_size=*/0, [&] { return command(scope.options()); });
}

}  // namespace tare

#endif  // TARE_CALIB_API_CALL_H_
