#ifndef TARE_CALIB_API_MEASURE_H_
#define TARE_CALIB_API_MEASURE_H_

#include <cstddef>
#include <span>

#include "calib/base/interface/outcome.h"
#include "models/graph/graph.h"

namespace tare {

// Describes a .tare file, whose graph is `frozen`, and times it beside its float parent, which
// `float_file` holds for the runtime.
Result<QuantizationOutcome> Measure(std::span<const std::byte> file, const Graph& frozen,
                                    std::span<const std::byte> float_file);

}  // namespace tare

#endif  // TARE_CALIB_API_MEASURE_H_
