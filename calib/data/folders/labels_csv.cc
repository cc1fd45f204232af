#include "calib/data/folders/labels_csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "calib/data/dataset.h"
#include "calib/data/folders/classes.h"
#include "calib/data/folders/csv.h"
#include "calib/data/folders/label_table.h"
#include "calib/data/folders/names.h"

namespace tare {
namespace {

using Row = LabelTable::Row;

Status AtLine(const Row& row, std::string_view what) {
  return InvalidArgument(fmt::format("labels.csv: line {}: {}", row.line, what));
}

// As spreadsheets and pandas write that a value is missing.
bool IsMissing(std::string_view cell) {
  constexpr auto kMarks = std::to_array<std::string_view>({"", "#n/a", "n/a", "<na>"});
  return std::ranges::count(kMarks, Folded(cell).value_or("?")) > 0;
}

bool HoldsNumbers(const LabelTable& table, size_t column) {
  const auto is_number = [&](const Row& row) { return ParseNumber(row[column]).has_value(); };
  return 2 * std::ranges::count_if(table.rows, is_number) >= std::ssize(table.rows);
}

Result<size_t> ChooseLabelColumn(const LabelTable& table) {
  const Row& widest =
      *std::ranges::max_element(table.rows, {}, [](const Row& row) { return row.cells.size(); });
  std::vector<size_t> headed;
  std::vector<size_t> others;
  for (size_t column = 0; column < std::max(widest.cells.size(), table.headings.size()); ++column) {
    if (column == table.file_column) continue;
    const bool is_headed = column < table.headings.size() && IsLabelHeading(table.headings[column]);
    (is_headed ? headed : others).push_back(column);
  }
  const auto holds_numbers = [&](size_t column) { return HoldsNumbers(table, column); };
  if (headed.empty()) {
    // Beside the four numbers of a box, a name can only be its class.
    if (std::ranges::count_if(others, holds_numbers) == 4) std::erase_if(others, holds_numbers);
    if (others.size() == 1) return others[0];
    return AtLine(widest, fmt::format("it has {} columns; head the one with the classes 'label'",
                                      widest.cells.size()));
  }
  // Numbers are the model's own, and names would have to be numbered.
  if (std::ranges::any_of(headed, holds_numbers)) std::erase_if(headed, std::not_fn(holds_numbers));
  for (const size_t column : headed) {
    for (const Row& row : table.rows) {
      if (row[column] == row[headed[0]]) continue;
      return AtLine(row, fmt::format("the columns '{}' and '{}' differ; keep one of them",
                                     table.headings[headed[0]], table.headings[column]));
    }
  }
  return headed[0];
}

Result<int64_t> ClassNumber(const Row& row, std::string_view cell) {
  constexpr double kLargest = 0x1p53;
  const std::optional<double> number = ParseNumber(cell);
  if (!number) {
    return AtLine(row, fmt::format("label '{}' mixes class numbers and names; use one kind", cell));
  }
  if (*number < 0) return AtLine(row, fmt::format("label {} is below 0", cell));
  // "1,000" is a thousand in some countries, and one in others.
  const bool is_grouped = cell.size() > 4 && cell[cell.size() - 4] == ',';
  if (*number != std::trunc(*number) || *number > kLargest || is_grouped) {
    return AtLine(row, fmt::format("label '{}' is not a class number, such as 3", cell));
  }
  return static_cast<int64_t>(*number);
}

// Another column may hold the model's own numbers, under a heading that does not say so.
Status CheckNoOtherNumbering(const LabelTable& table, std::span<const Row* const> listed,
                             const FileList& list) {
  for (size_t column = 0; column < listed[0]->cells.size(); ++column) {
    // pandas leaves its index without a heading.
    if (column == table.file_column ||
        (column < table.headings.size() && table.headings[column].empty()))
      continue;
    std::set<std::pair<double, int64_t>> pairs;
    std::set<double> numbers;
    for (size_t i = 0; i < listed.size(); ++i) {
      const double number = ParseNumber((*listed[i])[column]).value_or(-1);
      pairs.emplace(number, list.labels[i]);
      numbers.insert(number);
    }
    const size_t classes = list.class_names.size();
    const bool numbers_them = pairs.size() == classes && numbers.size() == classes &&
                              *numbers.begin() == 0 &&
                              *numbers.rbegin() == static_cast<double>(classes - 1);
    const auto agrees = [](const auto& pair) {
      return pair.first == static_cast<double>(pair.second);
    };
    if (!numbers_them || std::ranges::all_of(pairs, agrees)) continue;
    return InvalidArgument(fmt::format(
        "labels.csv: column {} may number the classes, in another order than their names sort; "
        "head it 'label' if it does, and otherwise {}",
        column + 1, kGiveClasses));
  }
  return {};
}

// A detector's table has a row for each box. A row that differs in its running number at most is a
// sample that was repeated on purpose.
bool Repeats(const Row& row, const Row& first) {
  size_t differences = 0;
  for (size_t i = 0; i < std::max(row.cells.size(), first.cells.size()); ++i) {
    differences += row[i] != first[i] ? 1 : 0;
  }
  return differences <= 1;
}

// `owners` has, for each row, the first one with the same file. `listed` are those of `list`.
Status ReadLabels(const LabelTable& table, std::span<const Row* const> owners,
                  std::span<const Row* const> listed, std::span<const std::string> class_list,
                  FileList& list) {
  TARE_ASSIGN_OR_RETURN(const size_t column, ChooseLabelColumn(table));
  for (size_t i = 0; i < table.rows.size(); ++i) {
    const Row& row = table.rows[i];
    if (IsMissing(row[column])) {
      return AtLine(row, row[column].empty()
                             ? "it needs both a file and a label"
                             : fmt::format("its label is '{}'; label the file, or remove the line",
                                           row[column]));
    }
    if (row[column] == (*owners[i])[column]) continue;
    return AtLine(row,
                  fmt::format("its file has another label on line {}; give each file one class",
                              owners[i]->line));
  }
  std::vector<std::string> names;
  for (const Row* row : listed) names.emplace_back((*row)[column]);
  const auto is_number = [](const std::string& name) { return ParseNumber(name).has_value(); };
  // The names in a list may be numbers themselves, as those of digits are.
  if (std::ranges::any_of(class_list, is_number) ||
      (!class_list.empty() && !std::ranges::all_of(names, is_number))) {
    std::map<double, std::string> spellings;
    for (const std::string& name : class_list) {
      if (const std::optional<double> number = ParseNumber(name)) spellings.emplace(*number, name);
    }
    for (std::string& name : names) {
      const std::optional<double> number = ParseNumber(name);
      if (number && spellings.contains(*number)) name = spellings[*number];
    }
    return NumberClasses(names, {}, class_list, list);
  }
  if (!HoldsNumbers(table, column)) {
    const auto number = std::ranges::find_if(names, is_number);
    if (number == names.end()) {
      TARE_RETURN_IF_ERROR(NumberClasses(names, names, {}, list));
      return CheckNoOtherNumbering(table, listed, list);
    }
    return AtLine(*listed[number - names.begin()],
                  fmt::format("label {} mixes class numbers and names; use one kind", *number));
  }
  std::vector<int64_t> labels;
  for (size_t i = 0; i < listed.size(); ++i) {
    TARE_ASSIGN_OR_RETURN(labels.emplace_back(), ClassNumber(*listed[i], names[i]));
  }
  list.labels = std::move(labels);
  return {};
}

}  // namespace

Result<FileList> ReadLabelsCsv(const std::filesystem::path& path,
                               std::span<const std::string> class_list) {
  FileList list{.folder = path.parent_path()};
  FileFinder finder(list.folder);
  TARE_ASSIGN_OR_RETURN(const std::vector<std::string> lines, At("labels.csv", ReadLines(path)));
  TARE_ASSIGN_OR_RETURN(const LabelTable table, At("labels.csv", FindLabelTable(lines, finder)));
  std::map<std::string, const Row*> first_rows;
  std::vector<const Row*> owners;
  std::vector<const Row*> listed;
  for (const Row& row : table.rows) {
    const std::string cell(row[table.file_column]);
    if (cell.empty()) return AtLine(row, "it needs both a file and a label");
    const Result<std::string> file = finder.Find(cell);
    if (!file.ok()) return AtLine(row, file.status().message());
    const Row* owner = owners.emplace_back(first_rows.try_emplace(*file, &row).first->second);
    if (!Repeats(row, *owner)) continue;
    listed.push_back(&row);
    list.files.push_back(*file);
    list.label_lines.push_back(row.line);
  }
  list.label_problem = ReadLabels(table, owners, listed, class_list, list).message();
  if (!list.label_problem.empty()) list.labels.clear();
  return list;
}

}  // namespace tare
