#ifndef TARE_CALIB_VERIFY_PRECISION_H_
#define TARE_CALIB_VERIFY_PRECISION_H_

#include <cstdint>
#include <string>

#include "models/graph/graph.h"

namespace tare {

// The layers that run in float, without conversions and without the data movement that
// leads to an output.
int64_t CountFloatOps(const Graph& graph);

// "int8", "W4A4", "int8 and float", "dynamic int4", "float"
std::string DescribePrecision(const Graph& graph);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_PRECISION_H_
