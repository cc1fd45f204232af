#include <fmt/format.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "calib/data/arrays/byte_source.h"
#include "calib/data/images/decode.h"

namespace tare {
namespace {

// What libtiff reads from and reports to.
struct Source {
  std::string_view bytes;
  uint64_t position = 0;
  bool ran_out = false;
  std::string error;

  static Source& Of(thandle_t handle) { return *static_cast<Source*>(handle); }

  static tmsize_t Read(thandle_t handle, void* to, tmsize_t size) {
    Source& self = Of(handle);
    const size_t count = self.bytes.copy(static_cast<char*>(to), size,
                                         std::min<uint64_t>(self.position, self.bytes.size()));
    self.position += count;
    self.ran_out = self.ran_out || static_cast<tmsize_t>(count) < size;
    return static_cast<tmsize_t>(count);
  }
  static toff_t Seek(thandle_t handle, toff_t offset, int whence) {
    Source& self = Of(handle);
    if (whence == SEEK_END) offset += self.bytes.size();
    return self.position = whence == SEEK_CUR ? self.position + offset : offset;
  }
  static toff_t Size(thandle_t handle) { return Of(handle).bytes.size(); }
  static int Close(thandle_t /*handle*/) { return 0; }

  static int Remember(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format,
                      va_list arguments) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    if (Of(handle).error.empty()) Of(handle).error = text.data();
    return 1;
  }
  static int Ignore(TIFF* /*tiff*/, void* /*handle*/, const char* /*module*/,
                    const char* /*format*/, va_list /*arguments*/) {
    return 1;
  }

  Status Failure() const {
    if (ran_out) return Truncated();
    return InvalidArgument(fmt::format(
        "the TIFF image cannot be decoded ({}); save it as PNG, or as an array", error));
  }
};

std::unique_ptr<TIFF, decltype(&TIFFClose)> Open(Source& source) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), Source::Remember, &source);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), Source::Ignore, nullptr);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 8 * kMaxPixels);
  // Nothing is written, so the second function is never called.
  return {TIFFClientOpenExt("", "rm", &source, Source::Read, Source::Read, Source::Seek,
                            Source::Close, Source::Size, nullptr, nullptr, options.get()),
          TIFFClose};
}

}  // namespace

Result<Picture> DecodeTiff(std::string_view bytes) {
  Source source{bytes};
  const auto tiff = Open(source);
  if (!tiff) return source.Failure();
  uint32_t width = 0;
  uint32_t height = 0;
  uint16_t orientation = ORIENTATION_TOPLEFT;
  uint16_t extras = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height);
  TIFFGetField(tiff.get(), TIFFTAG_ORIENTATION, &orientation);
  if (TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds) != 0 && extras > 0) {
    // libtiff would multiply the colours by any other kind of alpha.
    const std::vector<uint16_t> multiplied(extras, EXTRASAMPLE_ASSOCALPHA);
    TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, extras, multiplied.data());
  }

  Picture picture;
  TARE_RETURN_IF_ERROR(Allocate(picture, width, height, /*channels=*/3));
  std::vector<uint32_t> raster(size_t{width} * height);
  // As it is stored, since libtiff can mirror an image but not turn it.
  if (TIFFReadRGBAImageOriented(tiff.get(), width, height, raster.data(), orientation,
                                /*stop_on_error=*/1) == 0) {
    return source.Failure();
  }
  auto next = picture.pixels.begin();
  for (const uint32_t pixel : raster) {
    *next++ = TIFFGetR(pixel);
    *next++ = TIFFGetG(pixel);
    *next++ = TIFFGetB(pixel);
  }
  Orient(orientation, picture);
  return picture;
}

}  // namespace tare
