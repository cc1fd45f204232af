#ifndef TARE_CALIB_CLI_RUNTIME_LATENCY_H_
#define TARE_CALIB_CLI_RUNTIME_LATENCY_H_

#include <cstddef>
#include <span>

#include "calib/report/latency.h"
#include "models/graph/shape.h"

namespace tare::cli {

// Times whole calls of a .tare model, with int8 in and out, on random codes.
Result<Latency> MeasureRuntime(std::span<const std::byte> file, const DimSizes& sizes, int threads,
                               double seconds);

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_RUNTIME_LATENCY_H_
