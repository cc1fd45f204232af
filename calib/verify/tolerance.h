#ifndef TARE_CALIB_VERIFY_TOLERANCE_H_
#define TARE_CALIB_VERIFY_TOLERANCE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "calib/data/dataset.h"
#include "models/graph/graph.h"

// How far a device may be from the simulator, where layers are kept in float.
// docs/internals/algorithms.md has the method.
namespace tare {

// For each value, whether float arithmetic reaches it. Moving, looking up and converting floats
// is exact, and so is a node of fixed order.
std::vector<bool> FindInexact(const Graph& frozen);

// No tolerance can cover a size that depends on the data.
Status CheckCountsAreExact(const Graph& frozen);

// The most that a device's result for a node may differ from the simulator's on
// the same inputs: 0 unless it is float arithmetic. `inputs` are the graph's in one
// call, and `nodes` has the output of each node.
float AllowedError(const Graph& frozen, size_t node, std::span<const Array> inputs,
                   std::span<const Array> nodes);

// How many calls it is worth widening the tolerances for: fewer, the larger the model.
int64_t CountToleranceCalls(const Graph& frozen);

// Gives each output that float arithmetic reaches a tolerance that covers these
// calls too. Pass it that many of the calibration data, batch by batch, with their `total`. It
// returns at once for a graph that is exact or only simulated.
Status WidenTolerances(Graph& frozen, std::span<const Array> inputs,
                       std::optional<int64_t> total = {});

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_TOLERANCE_H_
