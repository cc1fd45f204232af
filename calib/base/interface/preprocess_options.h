// Public; include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_PREPROCESS_OPTIONS_H_
#define TARE_CALIB_BASE_INTERFACE_PREPROCESS_OPTIONS_H_

#include <optional>
#include <string>
#include <vector>

namespace tare {

// How images become a model's input, as the command line's flags say it. Empty means not given.
struct PreprocessOptions {
  std::string preset;  // --preprocess imagenet|yolo|unit|raw
  std::optional<int> resize;
  std::string fit;  // crop|stretch|letterbox
  std::optional<int> pad_value;
  std::vector<float> mean;
  std::vector<float> deviation;  // --std
  bool bgr = false;
  std::string interpolation;  // pillow|opencv

  bool empty() const {
    return preset.empty() && !resize && fit.empty() && !pad_value && mean.empty() &&
           deviation.empty() && !bgr && interpolation.empty();
  }
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_INTERFACE_PREPROCESS_OPTIONS_H_
