#ifndef TARE_CALIB_BASE_WORKERS_LAUNCH_H_
#define TARE_CALIB_BASE_WORKERS_LAUNCH_H_

#include <cstdint>
#include <span>
#include <string>

#include "sdk/base/errors.h"

namespace tare {

// What mpirun told this process: how many workers there are in all, and on this machine.
struct Launch {
  int64_t workers = 1;
  int64_t local_workers = 1;
  // Its own among the latter.
  int local_index = 0;
};

// The mpirun of another MPI is an error: its processes would not find each other.
Result<Launch> FindLaunch();

// Runs this program again as that many workers, passes Ctrl-C on to them, and returns their
// exit status. It is an error if one is killed.
Result<int> RunWorkers(int64_t count, std::span<const std::string> arguments);

}  // namespace tare

#endif  // TARE_CALIB_BASE_WORKERS_LAUNCH_H_
