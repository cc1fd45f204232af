#include <fmt/format.h>
#include <stb_image.h>

#include <algorithm>
#include <memory>

#include "calib/data/arrays/byte_source.h"
#include "calib/data/images/decode.h"

namespace tare {
namespace {

// The library reads zeros past the end of a file. Through these, that shows.
struct Reader {
  std::string_view unread;
  bool ran_out = false;

  static int Read(void* self, char* bytes, int size) {
    auto& [unread, ran_out] = *static_cast<Reader*>(self);
    ran_out = ran_out || unread.empty();
    const size_t count = unread.copy(bytes, size);
    unread.remove_prefix(count);
    return static_cast<int>(count);
  }
  static void Skip(void* self, int size) {
    std::string_view& unread = static_cast<Reader*>(self)->unread;
    unread.remove_prefix(std::min<size_t>(size, unread.size()));
  }
  static int IsAtEnd(void* self) {
    return static_cast<int>(static_cast<Reader*>(self)->unread.empty());
  }
};

constexpr stbi_io_callbacks kCallbacks{Reader::Read, Reader::Skip, Reader::IsAtEnd};

}  // namespace

Result<Picture> DecodeBmp(std::string_view bytes) {
  constexpr int kChannels = 3;
  int width = 0;
  int height = 0;
  Picture picture;
  Reader header{bytes};
  if (stbi_info_from_callbacks(&kCallbacks, &header, &width, &height, nullptr) != 0) {
    // A negative height puts the top row first.
    TARE_RETURN_IF_ERROR(
        Allocate(picture, static_cast<uint32_t>(width), std::abs(int64_t{height}), kChannels));
  }
  Reader reader{bytes};
  const std::unique_ptr<uint8_t, decltype(&stbi_image_free)> pixels(
      stbi_load_from_callbacks(&kCallbacks, &reader, &width, &height, nullptr, kChannels),
      stbi_image_free);
  if (reader.ran_out) return Truncated();
  if (!pixels || picture.pixels.empty()) {
    return InvalidArgument(fmt::format("the BMP image cannot be decoded ({}); save it as PNG",
                                       pixels ? "no pixels" : stbi_failure_reason()));
  }
  std::copy_n(pixels.get(), picture.pixels.size(), picture.pixels.begin());
  return picture;
}

}  // namespace tare
