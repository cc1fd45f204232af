#ifndef TARE_CALIB_DATA_IMAGES_PREPROCESS_OPTIONS_H_
#define TARE_CALIB_DATA_IMAGES_PREPROCESS_OPTIONS_H_

#include <optional>
#include <string>
#include <vector>

#include "calib/base/interface/preprocess_options.h"
#include "calib/data/dataset.h"
#include "sdk/base/errors.h"
#include "sdk/image/preprocessing.h"

namespace tare {

// Applies the flags over the preset, or over `unit` if there is none.
Result<Preprocessing> ResolvePreprocessing(const PreprocessOptions& options,
                                           const DataInput& input);

// One line for people.
std::string Describe(const Preprocessing& preprocessing);

}  // namespace tare

#endif  // TARE_CALIB_DATA_IMAGES_PREPROCESS_OPTIONS_H_
