#include "calib/base/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace tare {
namespace {

// Levenshtein's, ignoring case.
size_t EditDistance(std::string_view a, std::string_view b) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (lower(letter) == lower(b[j]) ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string Guess(std::span<const std::string> valid, std::string_view found) {
  const auto distance = [&](const std::string& word) { return EditDistance(word, found); };
  const auto nearest = std::ranges::min_element(valid, {}, distance);
  if (nearest == valid.end() || 2 * distance(*nearest) > std::max(nearest->size(), found.size()))
    return "";
  return fmt::format(" (did you mean '{}'?)", *nearest);
}

std::string ListChoices(std::span<const std::string> valid, std::string_view found) {
  constexpr size_t kMostListed = 24;
  const auto listed = valid.first(std::min(valid.size(), kMostListed));
  std::string text = fmt::format("{}", fmt::join(listed, ", "));
  if (listed.size() < valid.size()) text += fmt::format(" and {} more", valid.size() - kMostListed);

  return text + Guess(valid, found);
}

}  // namespace tare
