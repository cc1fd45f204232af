#include "calib/data/arrays/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>
#include <vector>

namespace tare {
namespace {

constexpr int64_t kMaxHeaderSize = 1 << 20;
constexpr size_t kMaxRank = 64;

std::string_view Skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.size(), text.find_first_not_of(characters)));
}

// The header is a Python dictionary. Returns the text from the key's value on.
std::string_view ValueOf(std::string_view header, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const size_t found = header.find(fmt::format("{0}{1}{0}", quote, key));
    if (found != std::string_view::npos) return Skip(header.substr(found + key.size() + 2), ": ");
  }
  return {};
}

std::optional<std::vector<int64_t>> ParseShape(std::string_view text) {
  if (!text.starts_with('(')) return std::nullopt;
  std::vector<int64_t> shape;
  for (text = Skip(text.substr(1), " "); !text.starts_with(')');) {
    int64_t size = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc() || size < 0 || shape.size() == kMaxRank) return std::nullopt;
    shape.push_back(size);
    // Python 2 wrote long integers with an L.
    text = Skip(text.substr(end - text.data()), "L, ");
  }
  return shape;
}

Status Damaged() { return InvalidArgument("the .npy header is damaged; save the array again"); }

Result<ArrayHeader> ParseHeader(std::string_view text) {
  const std::string_view type = ValueOf(text, "descr");
  if (type.starts_with('[')) {
    return Unsupported("it holds records; save each field as an array of its own");
  }
  const std::string_view order = ValueOf(text, "fortran_order");
  std::optional<std::vector<int64_t>> shape = ParseShape(ValueOf(text, "shape"));
  if (!shape || type.empty() || !(order.starts_with("True") || order.starts_with("False"))) {
    return Damaged();
  }
  ArrayHeader header{.shape = *std::move(shape), .fortran_order = order.starts_with("True")};
  TARE_ASSIGN_OR_RETURN(header.type, ParseNumberType(type.substr(1, type.find(type[0], 1) - 1)));
  return header;
}

}  // namespace

Result<StoredArray> OpenNpy(std::unique_ptr<ByteSource> source, Holding holding) {
  std::string start(kNpyMagic.size() + 2, '\0');
  TARE_RETURN_IF_ERROR(source->Read(0, start));
  if (!start.starts_with(kNpyMagic)) return Damaged();
  const int version = static_cast<uint8_t>(start[kNpyMagic.size()]);
  if (version < 1 || version > 3) {
    return Unsupported(fmt::format("it has .npy version {}; save it as version 1 to 3", version));
  }
  std::string length(version == 1 ? 2 : 4, '\0');
  TARE_RETURN_IF_ERROR(source->Read(std::ssize(start), length));
  int64_t size = 0;
  for (size_t i = length.size(); i-- > 0;) size = size << 8 | static_cast<uint8_t>(length[i]);
  if (size > kMaxHeaderSize) return Damaged();

  const int64_t offset = std::ssize(start) + std::ssize(length);
  std::string text(size, '\0');
  TARE_RETURN_IF_ERROR(source->Read(offset, text));
  TARE_ASSIGN_OR_RETURN(ArrayHeader header, ParseHeader(text));
  header.data_offset = offset + size;
  if (holding == Holding::kOneSample) header.shape.insert(header.shape.begin(), 1);
  return StoredArray::Create(std::move(header), std::move(source));
}

std::string FormatNpyHeader(std::string_view type, std::span<const int64_t> shape) {
  std::string sizes;
  for (const int64_t size : shape) sizes += fmt::format("{:>{}},", size, sizes.empty() ? 19 : 1);
  std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({})}}", type, sizes);
  // The values start at a multiple of 64 bytes.
  text.append(63 - (kNpyMagic.size() + 4 + text.size()) % 64, ' ').push_back('\n');
  const std::string version_and_length{1, 0, static_cast<char>(text.size() & 0xff),
                                       static_cast<char>(text.size() >> 8)};
  return std::string(kNpyMagic) + version_and_length + text;
}

}  // namespace tare
