#ifndef TARE_CALIB_BASE_WORKERS_AGREEMENT_H_
#define TARE_CALIB_BASE_WORKERS_AGREEMENT_H_

#include <fmt/format.h>

#include <string_view>

#include "calib/base/interface/worker_group.h"
#include "sdk/base/errors.h"

namespace tare {

// Each machine reads its own files. `fingerprint` tells this worker's `what` from another.
inline Status CheckAllHave(WorkerGroup& workers, std::string_view what,
                           std::string_view fingerprint) {
  const auto all = workers.Gather({fingerprint.begin(), fingerprint.end()});
  for (size_t worker = 1; worker < all.size(); ++worker) {
    if (all[worker] == all[0]) continue;
    return InvalidArgument(fmt::format(
        "workers 0 and {} differ in their {}; give every machine the same files and flags", worker,
        what));
  }
  return {};
}

}  // namespace tare

#endif  // TARE_CALIB_BASE_WORKERS_AGREEMENT_H_
