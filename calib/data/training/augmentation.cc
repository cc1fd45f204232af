#include "calib/data/training/augmentation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "calib/data/images/image_input.h"
#include "calib/data/training/random.h"

namespace tare::feed {
namespace {

// About the outermost pixels: -1 is 1, and `size` is `size` - 2.
int64_t Reflect(int64_t position, int64_t size) {
  return size - 1 - std::abs(size - 1 - std::abs(position));
}

}  // namespace

std::optional<Augmentation::Plane> Augmentation::FindPlane(const DataInput& input,
                                                           bool only_input) {
  // Beside other inputs, three axes are more likely a sequence.
  if (input.shape.size() == 3 && !only_input && !input.preprocessing) return std::nullopt;
  const Result<ImageInput> image = AsImageInput(input);
  if (!image.ok() || image->height == 1 || image->width == 1) return std::nullopt;
  return Plane{image->height.factor(), image->width.factor(),
               image->channels_first ? 1 : image->channels};
}

Result<Augmentation> Augmentation::Create(std::span<const DataInput> inputs, int32_t crop,
                                          bool flip) {
  Augmentation augmentation;
  if (crop == 0 && !flip) return augmentation;
  augmentation.crop_ = crop;
  augmentation.flip_ = flip;
  std::vector<std::string> others;
  for (const DataInput& input : inputs) {
    const std::optional<Plane> plane = FindPlane(input, inputs.size() == 1);
    augmentation.planes_.push_back(plane);
    if (!plane) {
      others.push_back(fmt::format("input '{}' is {}", input.name, ToString(input.shape)));
    } else if (const int64_t side = std::min(plane->height, plane->width);
               crop < 0 || crop >= side) {
      return InvalidArgument(fmt::format(
          "training.crop is {}, but input '{}' is {}x{} pixels; it is the largest shift, so set "
          "it from 0 to {}",
          crop, input.name, plane->width, plane->height, side - 1));
    }
  }
  if (others.size() < inputs.size()) return augmentation;
  return InvalidArgument(
      fmt::format("training.{} needs an image, NCHW or NHWC with 1 or 3 channels, but {}; turn "
                  "it off in the recipe",
                  crop != 0 ? "crop" : "flip", fmt::join(others, ", and ")));
}

Motion Augmentation::Draw(std::mt19937_64& random) const {
  return {.down = DrawBelow(2 * crop_ + 1, random) - crop_,
          .right = DrawBelow(2 * crop_ + 1, random) - crop_,
          .flip = flip_ && DrawBelow(2, random) == 1};
}

void Augmentation::CopySample(size_t input, const Motion& motion, std::span<const float> from,
                              std::span<float> to) const {
  if (planes_.empty() || !planes_[input]) {
    std::ranges::copy(from, to.begin());
    return;
  }
  const auto [height, width, depth] = *planes_[input];
  const int64_t row_size = width * depth;
  std::vector<int64_t> sources;
  for (int64_t x = 0; x < width; ++x) {
    const int64_t column = Reflect((motion.flip ? width - 1 - x : x) - motion.right, width);
    for (int64_t channel = 0; channel < depth; ++channel) {
      sources.push_back(column * depth + channel);
    }
  }
  auto next = to.begin();
  for (int64_t plane = 0; plane < std::ssize(from); plane += height * row_size) {
    for (int64_t y = 0; y < height; ++y) {
      const auto row = from.subspan(plane + Reflect(y - motion.down, height) * row_size);
      for (const int64_t source : sources) *next++ = row[source];
    }
  }
}

}  // namespace tare::feed
