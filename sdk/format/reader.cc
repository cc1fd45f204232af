#include "sdk/format/reader.h"

#include <functional>
#include <numeric>

#include "sdk/arith/requantize.h"

namespace tare::format {
namespace {

WindowAxis AxisOf(const schema::WindowAxis& axis) {
  return {axis.size(), axis.stride(), axis.dilation(), axis.pad_before(), axis.pad_after()};
}

}  // namespace

size_t Product(std::span<const size_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), size_t{1}, std::multiplies());
}

std::string ToString(const Sizes& sizes) {
  std::string text;
  for (const size_t size : sizes) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

bool HasIdentifier(std::span<const std::byte> file) {
  return file.size() > sizeof(flatbuffers::uoffset_t) + flatbuffers::kFileIdentifierLength &&
         schema::ModelBufferHasIdentifier(file.data());
}

AffineParams GridOf(const schema::Tensor& tensor) {
  return {tensor.scales()->Get(0), tensor.zero_point()};
}

Window2d WindowOf(const schema::Window& window) {
  return {AxisOf(window.height()), AxisOf(window.width())};
}

Bounds BoundsOf(const schema::Bounds* bounds) {
  return bounds == nullptr ? Bounds{} : Bounds{bounds->min(), bounds->max()};
}

std::vector<float> Layer::Multipliers() const {
  const float input_scale = input_grid().scale;
  const float output_scale = output_grid().scale;
  std::vector<float> multipliers;
  for (const float weight_scale : *input(kWeights).scales()) {
    multipliers.push_back(ProductMultiplier(input_scale, weight_scale, output_scale));
  }
  return multipliers;
}

}  // namespace tare::format
