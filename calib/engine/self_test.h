#ifndef TARE_CALIB_ENGINE_SELF_TEST_H_
#define TARE_CALIB_ENGINE_SELF_TEST_H_

#include <cstdint>
#include <span>
#include <vector>

#include "calib/data/dataset.h"
#include "models/graph/graph.h"

namespace tare {

struct Codes {
  std::vector<int64_t> shape;
  std::vector<int8_t> values;
};

// What the simulator gives for each node of a frozen graph, in one call.
Result<std::vector<Codes>> SimulateNodes(const Graph& frozen, std::span<const Array> inputs);

// The one call that a self-test with this seed makes.
std::vector<Array> SelfTestInputs(const Graph& frozen, uint64_t seed);

// Records what the simulator expects of that call.
Status AddSelfTest(Graph& frozen);

}  // namespace tare

#endif  // TARE_CALIB_ENGINE_SELF_TEST_H_
