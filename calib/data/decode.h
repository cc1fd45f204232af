#ifndef TARE_CALIB_DATA_DECODE_H_
#define TARE_CALIB_DATA_DECODE_H_

#include <filesystem>
#include <string_view>

#include "calib/data/picture.h"
#include "sdk/base/errors.h"

namespace tare {

// Whether the file starts like a JPEG, PNG or BMP image.
bool HasImageContent(const std::filesystem::path& path);
// Whether the name ends like one, in any letter case.
bool HasImageExtension(const std::filesystem::path& path);

// Decodes by content, drops alpha and applies the EXIF orientation. Colour
// profiles and gamma are ignored, as Pillow and OpenCV ignore them.
Result<Picture> DecodeImage(const std::filesystem::path& path);

Result<Picture> DecodeJpeg(std::string_view bytes);
Result<Picture> DecodePng(std::string_view bytes);

}  // namespace tare

#endif  // TARE_CALIB_DATA_DECODE_H_
