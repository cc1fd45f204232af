#ifndef TARE_CALIB_DATA_ARRAYS_PIXEL_ARRAYS_H_
#define TARE_CALIB_DATA_ARRAYS_PIXEL_ARRAYS_H_

#include <cstdint>
#include <span>

#include "calib/data/dataset.h"
#include "sdk/base/errors.h"

// Arrays for an input that has a preprocessing. One of uint8 holds pixels, and gets it. Any other
// must have had it already.
namespace tare {

// Does in place what would be done to the same pixels in an image file. `values` have `shape`,
// which ends in one image of the input's layout.
Status PreprocessPixels(const DataInput& input, std::span<const int64_t> shape,
                        std::span<float> values);

// Refuses values that the preprocessing cannot have produced. Where it is only stored in the model
// and was not just `stated`, they may be test inputs of any kind, so only far ones are refused.
Status CheckPreprocessed(const DataInput& input, std::span<const int64_t> shape,
                         std::span<const float> values, bool stated);

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_PIXEL_ARRAYS_H_
