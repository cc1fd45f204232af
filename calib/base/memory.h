#ifndef TARE_CALIB_BASE_MEMORY_H_
#define TARE_CALIB_BASE_MEMORY_H_

#include <cstdint>
#include <exception>
#include <filesystem>
#include <optional>

#include "sdk/base/errors.h"

namespace tare {

// How many more bytes this process can use, as far as the machine, its control groups and its own
// limits allow. `root` holds proc/ and sys/.
int64_t AvailableHostMemory(const std::filesystem::path& root = "/");

// If the exception is for lack of memory, on the host or on a GPU: what to do about it,
// and its own text.
// `batch_size` is 0 where no batch is under way.
std::optional<Status> ExplainOutOfMemory(const std::exception& error, int64_t batch_size);

// Runs `work`, which returns a Status or a Result. Other exceptions pass through.
template <typename Work>
auto WithinMemory(int64_t batch_size, const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& error) {
    if (std::optional<Status> status = ExplainOutOfMemory(error, batch_size)) return *status;
    throw;
  }
}

}  // namespace tare

#endif  // TARE_CALIB_BASE_MEMORY_H_
