#include "calib/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare {

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  const auto size = static_cast<double>(bytes);
  return bytes < 1'000'000 ? fmt::format("{:.1f} KB", size / 1e3)
                           : fmt::format("{:.1f} MB", size / 1e6);
}

std::string FormatMilliseconds(double milliseconds) {
  return fmt::format("{:.{}f} ms", milliseconds, milliseconds < 10 ? 3 : 1);
}

std::string FormatShare(double share) { return fmt::format("{:.2f}%", 100 * share); }

std::string FormatCount(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string Printable(std::string_view text, std::string_view kept) {
  std::string printable;
  for (size_t i = 0; i < text.size(); ++i) {
    // In UTF-8, the controls from 0x80 to 0x9f follow this byte.
    const bool is_upper = text[i] == '\xc2' && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
    const auto code = static_cast<uint8_t>(text[is_upper ? ++i : i]);
    const bool is_control = is_upper || code < ' ' || code == 0x7f;
    if (is_control && kept.find(text[i]) == std::string_view::npos) {
      printable += fmt::format("\\x{:02x}", code);
    } else {
      printable += text[i];
    }
  }
  return printable;
}

std::string FormatTable(TextTable rows) {
  for (auto& row : rows) {
    for (std::string& cell : row) cell = Printable(cell, /*kept=*/"");
  }
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}", row[i], widths[i] + 2);
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace tare
