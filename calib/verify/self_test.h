#ifndef TARE_CALIB_VERIFY_SELF_TEST_H_
#define TARE_CALIB_VERIFY_SELF_TEST_H_

#include <cstdint>
#include <vector>

#include "calib/data/dataset.h"
#include "models/graph/graph.h"

namespace tare {

// The one call that a self-test with this seed makes.
std::vector<Array> SelfTestInputs(const Graph& frozen, uint64_t seed);

// Records what the simulator expects of that call. A graph that is only simulated gets no
// self-test.
Status AddSelfTest(Graph& frozen);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_SELF_TEST_H_
