#include "calib/data/folders/label_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "calib/data/folders/csv.h"
#include "calib/data/folders/file_list.h"

namespace tare {
namespace {

using Cells = std::vector<std::string>;

constexpr size_t kRowsToJudge = 1000;

// Without the empty ones at the end.
Cells CellsOf(std::string_view line, char separator) {
  Cells cells = SplitFields(line, separator);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

Cells AsHeadings(Cells cells) {
  for (std::string& cell : cells) {
    std::erase_if(cell, [](uint8_t c) { return std::isalnum(c) == 0; });
    for (char& c : cell) c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  }
  return cells;
}

// Whether or not that file is there.
bool NamesAFile(const std::string& cell, FileFinder& files) {
  return HasSampleExtension(cell) ||
         files.Find(cell).status().code() != StatusCode::kInvalidArgument;
}

// As pandas heads columns without names.
bool CountsColumns(Cells cells) {
  std::erase(cells, "");
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return false;
  }
  return true;
}

bool IsHeader(const Cells& cells) {
  return cells.size() > 1 && std::ranges::any_of(AsHeadings(cells), IsLabelHeading) &&
         std::ranges::none_of(cells, HasSampleExtension);
}

// The first line that names a file and more, and its separator.
std::optional<std::pair<size_t, char>> FindFirstRow(std::span<const std::string> lines,
                                                    FileFinder& files) {
  for (size_t line = 0; line < lines.size(); ++line) {
    for (const char separator : {'\t', ';', ','}) {
      const Cells cells = CellsOf(lines[line], separator);
      const auto names_a_file = [&](const std::string& cell) { return NamesAFile(cell, files); };
      if (cells.size() < 2 || IsHeader(cells) || std::ranges::none_of(cells, names_a_file))
        continue;
      return {{line, separator}};
    }
  }
  return std::nullopt;
}

// Whether a line whose file is unknown is a row all the same: a heading is no number, has no
// extension, and does not recur in its column.
bool IsLikeTheRows(const Cells& cells, std::span<const std::string> rows, char separator) {
  if (cells.size() != CellsOf(rows[0], separator).size() || CountsColumns(cells)) return false;
  const auto is_value = [](const std::string& cell) {
    return ParseNumber(cell) ||
           (cell.find(' ') == std::string::npos && std::filesystem::path(cell).has_extension());
  };
  const auto shares_a_cell = [&](const std::string& line) {
    const Cells row = CellsOf(line, separator);
    for (size_t i = 0; i < std::min(row.size(), cells.size()); ++i) {
      if (!row[i].empty() && row[i] == cells[i]) return true;
    }
    return false;
  };
  return std::ranges::any_of(cells, is_value) ||
         std::ranges::any_of(rows.first(std::min(rows.size(), kRowsToJudge)), shares_a_cell);
}

// A quoted cell may go on in the next line.
bool EndsInsideQuotes(std::string_view text, char separator) {
  bool inside = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '"') continue;
    inside = !inside && (i == 0 || text[i - 1] == separator || text[i - 1] == '"');
  }
  return inside;
}

// A label or a row's number can pass for an id too, but for fewer different files.
Result<size_t> ChooseFileColumn(const LabelTable& table, FileFinder& files) {
  const std::span rows = std::span(table.rows).first(std::min(table.rows.size(), kRowsToJudge));
  size_t columns = 0;
  for (const LabelTable::Row& row : rows) columns = std::max(columns, row.cells.size());
  std::vector<std::tuple<bool, bool, bool, size_t, bool>> ranks;
  for (size_t column = 0; column < columns; ++column) {
    const std::string heading = column < table.headings.size() ? table.headings[column] : "";
    std::set<std::string> named;
    for (const LabelTable::Row& row : rows) {
      if (std::string cell(row[column]); NamesAFile(cell, files)) named.insert(std::move(cell));
    }
    const bool has_extensions = std::ranges::any_of(named, HasSampleExtension);
    ranks.emplace_back(has_extensions, !named.empty() && !IsLabelHeading(heading),
                       !named.empty() && (heading.starts_with("file") || heading.starts_with("im")),
                       named.size(), !heading.empty());
  }
  const auto best = std::ranges::max_element(ranks);
  const auto rival = std::find(best + 1, ranks.end(), *best);
  const size_t column = best - ranks.begin();
  const auto differs = [&](const LabelTable::Row& row) {
    return row[column] != row[rival - ranks.begin()];
  };
  if (std::get<0>(*best) || rival == ranks.end() || std::ranges::none_of(rows, differs)) {
    return column;
  }
  return Unsupported(fmt::format(
      "columns {} and {} could both be the ids of files; write the files' extensions too",
      column + 1, rival - ranks.begin() + 1));
}

}  // namespace

bool IsLabelHeading(std::string_view heading) {
  constexpr auto kStems = std::to_array<std::string_view>({"label", "class", "target", "category"});
  constexpr auto kEndings = std::to_array<std::string_view>(
      {"", "s", "es", "id", "idx", "index", "name", "num", "number"});
  return std::ranges::any_of(kStems, [&](std::string_view stem) {
    return heading.starts_with(stem) &&
           std::ranges::count(kEndings, heading.substr(stem.size())) > 0;
  });
}

std::optional<double> ParseNumber(std::string_view cell) {
  std::string text(cell.substr(cell.starts_with('+') ? 1 : 0));
  std::ranges::replace(text, ',', '.');
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) {
    return std::nullopt;
  }
  return number;
}

Result<LabelTable> FindLabelTable(std::span<const std::string> lines, FileFinder& files) {
  const auto found = FindFirstRow(lines, files);
  if (!found)
    return Unsupported("no line has a file and its label; write lines such as 'cat.jpg,3'");
  auto [first, separator] = *found;

  // The lines above are titles, a header, or faulty rows, which must not vanish.
  LabelTable table;
  for (size_t above = first; above-- > 0 && table.headings.empty();) {
    const Cells cells = CellsOf(lines[above], separator);
    if (IsHeader(cells)) {
      table.headings = AsHeadings(cells);
      first = above + 1;
    } else if (cells.size() == 1
                   ? NamesAFile(cells[0], files)
                   : above + 1 == first && IsLikeTheRows(cells, lines.subspan(first), separator)) {
      first = above;
    }
  }
  for (size_t line = first; line < lines.size(); ++line) {
    if (lines[line].find_first_not_of(" \t\r,;\"") == std::string::npos) continue;
    const auto number = static_cast<int64_t>(line + 1);
    std::string text = lines[line];
    constexpr int64_t kMostLinesOfACell = 100;
    for (; EndsInsideQuotes(text, separator); text += '\n' + lines[line]) {
      ++line;
      if (line < lines.size() && static_cast<int64_t>(line) < number + kMostLinesOfACell) continue;
      return InvalidArgument(fmt::format("line {}: a quotation mark is never closed", number));
    }
    table.rows.push_back({number, CellsOf(text, separator)});
  }
  TARE_ASSIGN_OR_RETURN(table.file_column, ChooseFileColumn(table, files));
  return table;
}

}  // namespace tare
