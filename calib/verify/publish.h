#ifndef TARE_CALIB_VERIFY_PUBLISH_H_
#define TARE_CALIB_VERIFY_PUBLISH_H_

#include <cstddef>
#include <vector>

#include "models/graph/graph.h"

namespace tare {

// The .tare file of a frozen graph. Unless it is simulate-only, it has a self-test,
// which the runtime has passed.
Result<std::vector<std::byte>> Publish(Graph frozen);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_PUBLISH_H_
