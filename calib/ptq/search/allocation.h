#ifndef TARE_CALIB_PTQ_SEARCH_ALLOCATION_H_
#define TARE_CALIB_PTQ_SEARCH_ALLOCATION_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sdk/base/errors.h"

namespace tare::search {

struct Option {
  int64_t bytes = 0;
  double error = 0;
};

// Takes one option of each list, with the least sum of errors among all that have at most that many
// bytes and are not `excluded`. Returns their indices, or nothing if there are none.
Result<std::optional<std::vector<size_t>>> Allocate(
    std::span<const std::vector<Option>> lists, int64_t most_bytes,
    std::span<const std::vector<size_t>> excluded = {});

}  // namespace tare::search

#endif  // TARE_CALIB_PTQ_SEARCH_ALLOCATION_H_
