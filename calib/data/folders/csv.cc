#include "calib/data/folders/csv.h"

#include <cstdint>
#include <utility>

#include "calib/data/arrays/byte_source.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxTableSize = int64_t{1} << 30;

Result<std::string> ToUtf8(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) return text.substr(3);
  const bool big_endian = text.starts_with("\xfe\xff");
  if (!big_endian && !text.starts_with("\xff\xfe")) return text;
  std::u16string units;
  for (size_t i = 2; i + 1 < text.size(); i += 2) {
    const auto high = static_cast<uint8_t>(text[big_endian ? i : i + 1]);
    const auto low = static_cast<uint8_t>(text[big_endian ? i + 1 : i]);
    units += static_cast<char16_t>(high << 8 | low);
  }
  // A path is the standard library's one converter that is not deprecated.
  try {
    return fs::path(units).string();
  } catch (const fs::filesystem_error&) {
    return InvalidArgument("the UTF-16 text is damaged; save the file as UTF-8");
  }
}

}  // namespace

Result<std::vector<std::string>> ReadLines(const fs::path& path) {
  TARE_ASSIGN_OR_RETURN(std::string bytes, ReadStart(path, kMaxTableSize));
  TARE_ASSIGN_OR_RETURN(const std::string text, ToUtf8(std::move(bytes)));
  std::vector<std::string> lines;
  const char newline = text.find('\n') == std::string::npos ? '\r' : '\n';
  for (size_t begin = 0; begin < text.size(); begin += lines.back().size() + 1) {
    lines.push_back(text.substr(begin, text.find(newline, begin) - begin));
  }
  return lines;
}

std::vector<std::string> SplitFields(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (quoted && line.substr(i).starts_with("\"\"")) {
      fields.back() += line[i++];
    } else if (line[i] == '"') {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[i];
    }
  }
  for (std::string& field : fields) {
    field.erase(field.find_last_not_of(" \t\r") + 1).erase(0, field.find_first_not_of(" \t"));
  }
  return fields;
}

}  // namespace tare
