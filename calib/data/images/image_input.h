#ifndef TARE_CALIB_DATA_IMAGES_IMAGE_INPUT_H_
#define TARE_CALIB_DATA_IMAGES_IMAGE_INPUT_H_

#include "calib/data/dataset.h"
#include "models/graph/shape.h"
#include "sdk/base/errors.h"

namespace tare {

// An input's axes, seen as an image.
struct ImageInput {
  bool channels_first = true;
  int channels = 0;
  Dim height;
  Dim width;
};

// The input must have 1 or 3 channels, and may lack the batch axis. Where both
// layouts fit, its preprocessing decides, and otherwise channels come first.
Result<ImageInput> AsImageInput(const DataInput& input);

// The error for a height or width that has only a name.
Status UnknownImageSize(const DataInput& input, const Dim& side);

}  // namespace tare

#endif  // TARE_CALIB_DATA_IMAGES_IMAGE_INPUT_H_
