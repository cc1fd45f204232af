#ifndef TARE_CALIB_DATA_TRAINING_AUGMENTATION_H_
#define TARE_CALIB_DATA_TRAINING_AUGMENTATION_H_

#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "calib/data/dataset.h"

namespace tare::feed {

// What is done to all images of one sample.
struct Motion {
  int64_t down = 0;
  int64_t right = 0;
  // Left to right, after the shift.
  bool flip = false;
};

// Random crop and flip. What a shift uncovers is filled with the image's reflection,
// which suits any range of values.
class Augmentation {
 public:
  // Changes nothing.
  Augmentation() = default;
  // Each input has the shape of one sample. Those that are no images stay as they are.
  static Result<Augmentation> Create(std::span<const DataInput> inputs, int32_t crop, bool flip);

  Motion Draw(std::mt19937_64& random) const;
  void CopySample(size_t input, const Motion& motion, std::span<const float> from,
                  std::span<float> to) const;

 private:
  // A sample is a run of planes, each [height, width, depth].
  struct Plane {
    int64_t height = 0;
    int64_t width = 0;
    int64_t depth = 0;
  };

  static std::optional<Plane> FindPlane(const DataInput& input, bool only_input);

  // For each input; empty if there is nothing to do.
  std::vector<std::optional<Plane>> planes_;
  int64_t crop_ = 0;
  bool flip_ = false;
};

}  // namespace tare::feed

#endif  // TARE_CALIB_DATA_TRAINING_AUGMENTATION_H_
