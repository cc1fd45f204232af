#include "calib/api/call.h"

#include <fmt/format.h>
#include <sched.h>

#include <string_view>
#include <utility>

#include "calib/base/memory.h"
#include "calib/verify/engine.h"

namespace tare {

int CountCores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

CallScope::CallScope(CallOptions options, int usual_threads)
    : options_(std::move(options)), callbacks_(options_.callbacks) {
  if (options_.threads == 0) options_.threads = usual_threads;
  outer_threads_ = SetTorchThreads(options_.threads);
}

CallScope::~CallScope() { SetTorchThreads(outer_threads_); }

Status ExplainException(const std::exception& error) {
  if (const auto status = ExplainOutOfMemory(error, /*batch_size=*/0)) return *status;
  // LibTorch's have a stack trace after the first line.
  const std::string_view what = error.what();
  return Internal(fmt::format("{}; this is a fault in Tare, please report it",
                              what.substr(0, what.find('\n'))));
}

}  // namespace tare
