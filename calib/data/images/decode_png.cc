#include <fmt/format.h>
#include <png.h>

#include <csetjmp>
#include <cstring>
#include <utility>

#include "calib/data/arrays/byte_source.h"
#include "calib/data/images/decode.h"

namespace tare {
namespace {

// libpng leaves by longjmp, so all that has a destructor lives here.
struct PngDecoder {
  std::string_view unread;
  Status error;
  Picture picture;
};

[[noreturn]] void LeavePng(png_structp png, const char* message) {
  static_cast<PngDecoder*>(png_get_error_ptr(png))->error = InvalidArgument(
      fmt::format("the PNG image cannot be decoded ({}); replace or remove it", message));
  png_longjmp(png, 1);
}

void IgnoreWarning(png_structp /*png*/, const char* /*message*/) {}

void ReadBytes(png_structp png, png_bytep bytes, size_t size) {
  PngDecoder& decoder = *static_cast<PngDecoder*>(png_get_io_ptr(png));
  if (size > decoder.unread.size()) {
    decoder.error = Truncated();
    png_longjmp(png, 1);
  }
  std::memcpy(bytes, decoder.unread.data(), size);
  decoder.unread.remove_prefix(size);
}

Status Decode(png_structp png, png_infop info, PngDecoder& decoder) {
  if (setjmp(png_jmpbuf(png)) != 0) return decoder.error;
  png_set_read_fn(png, &decoder, ReadBytes);
  png_read_info(png, info);
  png_set_expand(png);
  png_set_scale_16(png);
  png_set_strip_alpha(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  Picture& picture = decoder.picture;
  TARE_RETURN_IF_ERROR(Allocate(picture, png_get_image_width(png, info),
                                png_get_image_height(png, info), png_get_channels(png, info)));
  for (int pass = 0; pass < passes; ++pass) {
    for (int32_t row = 0; row < picture.height; ++row) {
      png_read_row(png, &picture.pixels[row * picture.stride()], nullptr);
    }
  }
  png_read_end(png, info);
  png_bytep exif = nullptr;
  png_uint_32 exif_size = 0;
  if (png_get_eXIf_1(png, info, &exif_size, &exif) != 0) ApplyExif({exif, exif_size}, picture);
  return {};
}

}  // namespace

Result<Picture> DecodePng(std::string_view bytes) {
  PngDecoder decoder{.unread = bytes};
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &decoder, LeavePng, IgnoreWarning);
  png_infop info = png_create_info_struct(png);
  const Status status =
      info == nullptr ? Internal("libpng could not start") : Decode(png, info, decoder);
  png_destroy_read_struct(&png, &info, nullptr);
  TARE_RETURN_IF_ERROR(status);
  return std::move(decoder.picture);
}

}  // namespace tare
