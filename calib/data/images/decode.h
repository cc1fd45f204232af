#ifndef TARE_CALIB_DATA_IMAGES_DECODE_H_
#define TARE_CALIB_DATA_IMAGES_DECODE_H_

#include <filesystem>
#include <string_view>

#include "calib/data/images/picture.h"
#include "sdk/base/errors.h"

namespace tare {

// For messages.
inline constexpr std::string_view kImageFormats = "JPEG, PNG, WebP, TIFF or BMP";

// Whether the file starts like an image of those formats.
bool HasImageContent(const std::filesystem::path& path);
// Whether the name ends like one, in any letter case.
bool HasImageExtension(const std::filesystem::path& path);

// Decodes by content, drops alpha and applies the EXIF orientation. Colour
// profiles and gamma are ignored, as Pillow and OpenCV ignore them.
Result<Picture> DecodeImage(const std::filesystem::path& path);

Result<Picture> DecodeBmp(std::string_view bytes);
Result<Picture> DecodeJpeg(std::string_view bytes);
Result<Picture> DecodePng(std::string_view bytes);
Result<Picture> DecodeTiff(std::string_view bytes);
Result<Picture> DecodeWebp(std::string_view bytes);

}  // namespace tare

#endif  // TARE_CALIB_DATA_IMAGES_DECODE_H_
