#include "calib/data/images/decode.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <array>

#include "calib/data/arrays/byte_source.h"
#include "models/load/file_kind.h"

namespace tare {
namespace {

using namespace std::string_view_literals;
using Decoder = Result<Picture> (*)(std::string_view bytes);

constexpr int64_t kMagicSize = 12;
constexpr int64_t kMaxImageSize = int64_t{1} << 30;

// Null if the file is no image.
Decoder DecoderFor(std::string_view start) {
  const auto has = [&](size_t at, std::string_view magic) {
    return start.size() > at && start.substr(at).starts_with(magic);
  };
  if (has(0, "\xff\xd8\xff")) return DecodeJpeg;
  if (has(0, "\x89PNG")) return DecodePng;
  if (has(0, "RIFF") && has(8, "WEBP")) return DecodeWebp;
  if (has(0, "II*\0"sv) || has(0, "MM\0*"sv) || has(0, "II+\0"sv) || has(0, "MM\0+"sv)) {
    return DecodeTiff;
  }
  // Text may start with "BM" too, but has no reserved zeros.
  return has(0, "BM") && has(6, "\0\0\0\0"sv) ? DecodeBmp : nullptr;
}

}  // namespace

bool HasImageContent(const std::filesystem::path& path) {
  const Result<std::string> start = ReadStart(path, kMagicSize);
  return start.ok() && DecoderFor(*start) != nullptr;
}

bool HasImageExtension(const std::filesystem::path& path) {
  const std::string extension = path.extension().string();
  return std::ranges::any_of(
      std::array{".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"},
      [&](const char* known) { return strcasecmp(extension.c_str(), known) == 0; });
}

Result<Picture> DecodeImage(const std::filesystem::path& path) {
  TARE_ASSIGN_OR_RETURN(const std::string start, ReadStart(path, kMagicSize));
  if (const Decoder decode = DecoderFor(start)) {
    TARE_ASSIGN_OR_RETURN(const std::string bytes, ReadStart(path, kMaxImageSize));
    return decode(bytes);
  }
  const std::optional<FileKind> kind = RecogniseFile(path);
  if (kind && kind->holds == FileKind::Holds::kNothing) {
    return InvalidArgument(fmt::format("this is {}, not an image; {}", kind->name, kind->remedy));
  }
  return InvalidArgument(
      fmt::format("the file is not a {} image; convert or remove it", kImageFormats));
}

}  // namespace tare
