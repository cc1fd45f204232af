#include "calib/api/call.h"

#include <sched.h>

#include <utility>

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

}  // namespace tare
