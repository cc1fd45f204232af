#ifndef TARE_CALIB_VERIFY_DEFAULT_SIZES_H_
#define TARE_CALIB_VERIFY_DEFAULT_SIZES_H_

#include "models/graph/graph.h"
#include "sdk/base/errors.h"

namespace tare {

// Small sizes for the named dimensions, at which the float model runs.
Result<DimSizes> FindWorkingSizes(const Graph& float_graph);

// What a file starts with: the sizes of the data, unless there was none, or one is 0.
Result<DimSizes> ChooseDefaultSizes(const Graph& float_graph, const DimSizes& of_data);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_DEFAULT_SIZES_H_
