#include "sdk/runtime/image_writer.h"

#include <string>
#include <type_traits>

#include "sdk/format/preprocessing.h"
#include "sdk/image/normalize.h"

namespace tare::runtime {
namespace {

// The last three axes are an image, and any others count images.
Result<ImageSize> ImageSizeOf(const Sizes& sizes, bool channels_first) {
  if (sizes.size() < 3) return InvalidArgument("its shape is no image: " + format::ToString(sizes));
  const auto from_end = [&](int n) { return static_cast<int32_t>(sizes.rbegin()[n]); };
  if (channels_first) return ImageSize{from_end(0), from_end(1), from_end(2)};
  return ImageSize{from_end(1), from_end(2), from_end(0)};
}

struct PixelLayout {
  size_t bytes;
  // Where red is. Green is at 1, and blue on its other side.
  size_t red;
};

Result<PixelLayout> LayoutOf(tare_pixel_format format) {
  switch (format) {
    case TARE_GREY:
      return PixelLayout{1, 0};
    case TARE_RGB:
      return PixelLayout{3, 0};
    case TARE_BGR:
      return PixelLayout{3, 2};
    case TARE_RGBA:
      return PixelLayout{4, 0};
    case TARE_BGRA:
      return PixelLayout{4, 2};
  }
  return InvalidArgument("the image's format is no tare_pixel_format");
}

}  // namespace

Status ImageWriter::Write(const Program& program, const schema::Port& input,
                          std::span<const tare_image> images, tare_placement* placements) {
  if (input.preprocessing() == nullptr) {
    return InvalidArgument(
        "the model stores no preprocessing for it; pass a tensor, or calibrate with --preprocess");
  }
  const Preprocessing preprocessing = format::PreprocessingOf(*input.preprocessing());
  const Operand& operand = program.tensor(input.tensor());
  TARE_ASSIGN_OR_RETURN(const ImageSize size,
                        ImageSizeOf(operand.sizes, preprocessing.channels_first));
  const size_t count = Product(std::span(operand.sizes).last(3));
  if (count == 0) return InvalidArgument("it is empty; resize first");
  if (images.size() != operand.count() / count) {
    return InvalidArgument("it is " + format::ToString(operand.sizes) + ", a batch of " +
                           std::to_string(operand.count() / count) + ", but the call has " +
                           std::to_string(images.size()) + " images; resize first");
  }

  fitted_.resize(count);
  const MemoryBudget budget =
      program.model().budget().After(static_cast<double>(program.arena_bytes()));
  for (size_t i = 0; i < images.size(); ++i) {
    const Result<Placement> placed = Fit(images[i], preprocessing, size, budget);
    if (!placed.ok()) return At("image " + std::to_string(i), placed.status());
    const auto write = [&]<typename T>(T* elements) {
      Normalize(fitted_, size.channels, preprocessing, elements + i * count, [&](float value) {
        if constexpr (std::is_same_v<T, float>) {
          return value;
        } else {
          return static_cast<T>(Quantize(value, operand.grid));
        }
      });
    };
    if (operand.is_float()) write(operand.floats());
    if (operand.type == ElementType::kInt8) write(operand.codes());
    if (operand.type == ElementType::kInt16) write(operand.as<int16_t>());
    if (placements != nullptr) {
      placements[i] = {placed->scale_x, placed->scale_y, placed->offset_x, placed->offset_y};
    }
  }
  return {};
}

Result<Placement> ImageWriter::Fit(const tare_image& image, const Preprocessing& preprocessing,
                                   const ImageSize& size, const MemoryBudget& budget) {
  TARE_ASSIGN_OR_RETURN(const ImageView view, AsGreyOrRgb(image));
  // Each row is scaled to the input's width, which a damaged model could make absurd.
  TARE_RETURN_IF_ERROR(budget.Check(static_cast<double>(view.height) * size.width * size.channels));
  return fitter_.Fit(view, preprocessing, size, fitted_);
}

Result<ImageView> ImageWriter::AsGreyOrRgb(const tare_image& image) {
  TARE_ASSIGN_OR_RETURN(const PixelLayout layout, LayoutOf(image.format));
  TARE_RETURN_IF_ERROR(
      CheckPixels(image.pixels, image.width, image.height, layout.bytes, image.stride));
  ImageView view{image.pixels, static_cast<int32_t>(image.width),
                 static_cast<int32_t>(image.height), image.format == TARE_GREY ? 1 : 3,
                 image.stride};
  if (image.format == TARE_GREY || image.format == TARE_RGB) return view;

  view.stride = 3 * image.width;
  rgb_.resize(view.stride * image.height);
  view.pixels = rgb_.data();
  uint8_t* out = rgb_.data();
  for (size_t y = 0; y < image.height; ++y) {
    const uint8_t* pixel = image.pixels + y * image.stride;
    for (const uint8_t* end = out + view.stride; out != end; out += 3, pixel += layout.bytes) {
      out[0] = pixel[layout.red];
      out[1] = pixel[1];
      out[2] = pixel[2 - layout.red];
    }
  }
  return view;
}

}  // namespace tare::runtime
