#include "calib/data/decode.h"

#include <fmt/format.h>
#include <turbojpeg.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "calib/data/byte_source.h"
#include "models/load/file_kind.h"

namespace tare {
namespace {

constexpr int64_t kMagicSize = 10;
constexpr int64_t kMaxFileSize = int64_t{1} << 30;

bool IsJpeg(std::string_view start) { return start.starts_with("\xff\xd8\xff"); }
bool IsPng(std::string_view start) { return start.starts_with("\x89PNG"); }
// Text may start with "BM" too, but has no reserved zeros.
bool IsBmp(std::string_view start) {
  return start.starts_with("BM") && start.ends_with(std::string(4, '\0'));
}

Result<Picture> DecodeBmp(const std::filesystem::path& path) {
  const std::unique_ptr<void, decltype(&tj3Destroy)> handle(tj3Init(TJINIT_COMPRESS), tj3Destroy);
  if (!handle) return Internal(tj3GetErrorStr(nullptr));
  tj3Set(handle.get(), TJPARAM_MAXPIXELS, kMaxPixels);
  int width = 0;
  int height = 0;
  int format = TJPF_RGB;
  const std::unique_ptr<uint8_t, decltype(&tj3Free)> pixels(
      tj3LoadImage8(handle.get(), path.c_str(), &width, 1, &height, &format), tj3Free);
  if (!pixels) {
    return InvalidArgument(fmt::format("the BMP image cannot be decoded ({}); save it as PNG",
                                       tj3GetErrorStr(handle.get())));
  }
  Picture picture;
  TARE_RETURN_IF_ERROR(Allocate(picture, width, height, 3));
  std::copy_n(pixels.get(), picture.pixels.size(), picture.pixels.begin());
  return picture;
}

}  // namespace

bool HasImageContent(const std::filesystem::path& path) {
  const Result<std::string> start = ReadStart(path, kMagicSize);
  return start.ok() && (IsJpeg(*start) || IsPng(*start) || IsBmp(*start));
}

bool HasImageExtension(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  return extension == ".jpg" || extension == ".jpeg" || extension == ".png" || extension == ".bmp";
}

Result<Picture> DecodeImage(const std::filesystem::path& path) {
  TARE_ASSIGN_OR_RETURN(const std::string start, ReadStart(path, kMagicSize));
  if (IsBmp(start)) return DecodeBmp(path);
  if (!IsJpeg(start) && !IsPng(start)) {
    const std::optional<FileKind> kind = RecogniseFile(path);
    const bool is_known = kind && kind->holds == FileKind::Holds::kNothing;
    return InvalidArgument(
        is_known ? fmt::format("this is {}, not an image; {}", kind->name, kind->remedy)
                 : "the file is not a JPEG, PNG or BMP image; replace or remove it");
  }
  TARE_ASSIGN_OR_RETURN(const std::string bytes, ReadStart(path, kMaxFileSize));
  return IsJpeg(start) ? DecodeJpeg(bytes) : DecodePng(bytes);
}

}  // namespace tare
