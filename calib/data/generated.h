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

// Small sizes for the named dimensions, at which the float model runs.
Result<DimSizes> FindWorkingSizes(const Graph& float_graph);

// What a file starts with: the sizes of the data, unless there was none, or one is 0.
Result<DimSizes> ChooseDefaultSizes(const Graph& float_graph, const DimSizes& of_data);

// A few such calls, none of which a self-test or a smoothing makes.
std::unique_ptr<Dataset> MakeGeneratedData(const Graph& graph, const DimSizes& sizes);

}  // namespace tare

#endif  // TARE_CALIB_DATA_GENERATED_H_
