#ifndef TARE_SDK_IMAGE_PREPROCESSING_H_
#define TARE_SDK_IMAGE_PREPROCESSING_H_

#include <array>
#include <cstdint>

namespace tare {

// How an image of another shape is brought to the input's height and width.
enum class Fit : uint8_t {
  kCrop,       // Keep the proportions, and cut the centre out.
  kStretch,    // Scale each axis on its own.
  kLetterbox,  // Keep the proportions, and pad both sides.
};

enum class Interpolation : uint8_t {
  kPillow,  // Bilinear, antialiased.
  kOpenCv,  // Bilinear, plain.
};

// The way from an 8-bit image to a model's input. It is stored in the model.
// The input's own shape gives the height, the width and the channels (1 or 3).
struct Preprocessing {
  Fit fit = Fit::kCrop;
  // For kCrop: the shorter side is scaled to this before cropping. With 0, the
  // image is scaled to just cover the input.
  int32_t resize = 0;
  Interpolation interpolation = Interpolation::kPillow;
  // For kLetterbox: the grey level of the padding.
  uint8_t pad_value = 0;
  // The model takes blue first.
  bool bgr = false;
  // The input is NCHW, not NHWC.
  bool channels_first = true;
  // input = (pixel / divisor - mean) / deviation, in the model's channel order.
  float divisor = 255.0f;
  std::array<float, 3> mean{0.0f, 0.0f, 0.0f};
  std::array<float, 3> deviation{1.0f, 1.0f, 1.0f};

  bool operator==(const Preprocessing&) const = default;
};

}  // namespace tare

#endif  // TARE_SDK_IMAGE_PREPROCESSING_H_
