#ifndef TARE_CALIB_DATA_GENERATED_H_
#define TARE_CALIB_DATA_GENERATED_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "calib/data/dataset.h"
#include "models/graph/graph.h"

// Inputs for a model that has no data.
namespace tare {

// One call, as a self-test with this seed makes it. Token ids are valid, and masks are 1.
std::vector<Array> GenerateCall(const Graph& graph, const DimSizes& sizes, uint64_t seed);

// That many such calls, whose seeds are the first multiples of `seeds_apart`.
std::unique_ptr<Dataset> MakeGeneratedData(const Graph& graph, const DimSizes& sizes, int64_t calls,
                                           uint64_t seeds_apart);

}  // namespace tare

#endif  // TARE_CALIB_DATA_GENERATED_H_
