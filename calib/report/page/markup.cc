#include "calib/report/page/markup.h"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

namespace tare::page {

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else if (letter != '\n' && std::iscntrl(static_cast<unsigned char>(letter)) != 0) {
      escaped += "&#xFFFD;";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string Short(double number) {
  const bool is_whole = std::abs(number) >= 999.5 && std::abs(number) < 1e6;
  return is_whole ? fmt::format("{:.0f}", number) : fmt::format("{:.3g}", number + 0.0);
}

}  // namespace tare::page
