#ifndef TARE_CALIB_API_SIZE_CURVE_H_
#define TARE_CALIB_API_SIZE_CURVE_H_

#include <cstddef>
#include <optional>
#include <span>

#include "calib/api/model_builder.h"

namespace tare {

// Scores the model's file, and sketches of it from its narrowest weights to its widest. Empty if no
// width changes the size, or if the model started from a file, whose weights are rounded already.
Result<std::optional<SizeCurve>> MeasureSizeCurve(Prepared& model, std::span<const std::byte> file,
                                                  ModelBuilder& builder);

}  // namespace tare

#endif  // TARE_CALIB_API_SIZE_CURVE_H_
