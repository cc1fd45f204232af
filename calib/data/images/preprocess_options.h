#ifndef TARE_CALIB_DATA_IMAGES_PREPROCESS_OPTIONS_H_
#define TARE_CALIB_DATA_IMAGES_PREPROCESS_OPTIONS_H_

#include <optional>
#include <string>
#include <vector>

#include "calib/data/dataset.h"
#include "sdk/base/errors.h"
#include "sdk/image/preprocessing.h"

namespace tare {

// The preprocessing flags, as the user gave them. Empty means not given.
struct PreprocessOptions {
  std::string preset;  // --preprocess imagenet|yolo|unit|raw
  std::optional<int> resize;
  std::string fit;  // crop|stretch|letterbox
  std::optional<int> pad_value;
  std::vector<float> mean;
  std::vector<float> deviation;  // --std
  bool bgr = false;
  std::string interpolation;  // pillow|opencv

  bool empty() const;
};

// Applies the flags over the preset, or over `unit` if there is none.
Result<Preprocessing> ResolvePreprocessing(const PreprocessOptions& options,
                                           const DataInput& input);

// One line for people.
std::string Describe(const Preprocessing& preprocessing);

}  // namespace tare

#endif  // TARE_CALIB_DATA_IMAGES_PREPROCESS_OPTIONS_H_
