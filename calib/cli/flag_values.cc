#include "calib/cli/flag_values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

namespace tare::cli {

void AddDimension(const std::string& text, std::map<std::string, int64_t>& dimensions) {
  const size_t equals = text.rfind('=');
  const char* end = text.data() + text.size();
  int32_t size = 0;
  if (equals == std::string::npos || equals == 0 ||
      std::from_chars(&text[equals + 1], end, size).ptr != end || size < 1) {
    throw CLI::ValidationError("--dim", "'" + text + "' is not NAME=N with N at least 1");
  }
  const auto entry = dimensions.emplace(text.substr(0, equals), size).first;
  if (entry->second != size) {
    throw CLI::ValidationError("--dim", fmt::format("'{}' is set to both {} and {}; keep one",
                                                    entry->first, entry->second, size));
  }
}

void AddState(const std::string& text, std::map<std::string, std::string>& states) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size())
    throw CLI::ValidationError("--state", "'" + text + "' is not OUTPUT=INPUT");
  const auto entry = states.emplace(text.substr(0, equals), text.substr(equals + 1)).first;
  if (entry->second != text.substr(equals + 1))
    throw CLI::ValidationError("--state", "'" + entry->first + "' is tied to two inputs; keep one");
}

void AddOutputKind(const std::string& text, std::map<std::string, OutputKind>& kinds) {
  const size_t equals = text.rfind('=');
  const auto* name = std::ranges::find(kOutputKindNames, text.substr(equals + 1));
  if (equals == std::string::npos || equals == 0 || name == kOutputKindNames.end()) {
    throw CLI::ValidationError("--output-kind",
                               fmt::format("'{}' is not NAME=KIND, with one of the kinds {}", text,
                                           fmt::join(kOutputKindNames, ", ")));
  }
  const auto kind = static_cast<OutputKind>(name - kOutputKindNames.begin());
  if (kinds.emplace(text.substr(0, equals), kind).first->second != kind)
    throw CLI::ValidationError("--output-kind",
                               "'" + text.substr(0, equals) + "' has two kinds; keep one");
}

int64_t ParseSize(const std::string& text) {
  const std::map<std::string, double> units{{"", 1},          {"b", 1},        {"kb", 1e3},
                                            {"mb", 1e6},      {"gb", 1e9},     {"kib", 1 << 10},
                                            {"mib", 1 << 20}, {"gib", 1 << 30}};
  double number = 0;
  const char* end = text.data() + text.size();
  const char* rest = std::from_chars(text.data(), end, number).ptr;
  const auto unit =
      units.find(CLI::detail::to_lower(CLI::detail::trim_copy(std::string(rest, end))));
  // The margin keeps 1.001KB from being read as 1,000.9999 bytes.
  const double bytes = unit != units.end() ? number * unit->second + 1e-4 : 0;
  if (!(bytes >= 1 && bytes < 1e15)) {
    throw CLI::ValidationError("--max-size",
                               "'" + text + "' is not a size such as 48000, 48KB or 1.5MiB");
  }
  return static_cast<int64_t>(bytes);
}

}  // namespace tare::cli
