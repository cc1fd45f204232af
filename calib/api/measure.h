#ifndef TARE_CALIB_API_MEASURE_H_
#define TARE_CALIB_API_MEASURE_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "calib/api/model_file.h"
#include "calib/base/interface/outcome.h"

namespace tare {

// Runs a .tare file, whose graph is `frozen`, beside its simulation and its float parent. It is an
// error if the runtime and the simulator differ.
Result<Assessment> CompareWithFloat(std::span<const std::byte> file, const Graph& frozen,
                                    const Graph& parent, Feeder& feeder,
                                    std::span<const int64_t> samples, c10::Device device);

// Reloads the file, compares it so, and times it beside its parent.
Result<QuantizationOutcome> Measure(std::span<const std::byte> file, const ModelFile& parent,
                                    Feeder& feeder, std::span<const int64_t> samples,
                                    c10::Device device);

}  // namespace tare

#endif  // TARE_CALIB_API_MEASURE_H_
