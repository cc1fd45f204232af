#include "calib/data/labels_csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "calib/data/byte_source.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxFileSize = int64_t{1} << 30;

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

bool IsBlank(std::string_view line) {
  return line.find_first_not_of(" \t\r,;") == std::string_view::npos;
}

bool IsLabelHeading(std::string field) {
  for (char& c : field) c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  return field == "label" || field == "labels" || field == "class" || field == "target";
}

struct Table {
  size_t first_line;
  char separator;
  size_t file_column;
  size_t label_column;
};

// The first line that names a file and more shows the table's form. Lines above it are titles, up
// to a header or a file alone: from there on, they are faulty rows.
Result<Table> FindTable(const std::vector<std::string_view>& lines, const fs::path& folder) {
  const auto names_a_file = [&](const std::string& field) { return IsSampleFile(folder / field); };
  for (size_t line = 0; line < lines.size(); ++line) {
    for (const char separator : {'\t', ';', ','}) {
      std::vector<std::string> fields = SplitFields(lines[line], separator);
      while (fields.size() > 2 && fields.back().empty()) fields.pop_back();
      const auto file = std::ranges::find_if(fields, names_a_file);
      if (fields.size() < 2 || file == fields.end()) continue;
      const size_t column = file - fields.begin();
      size_t first = line;
      for (size_t above = line; above-- > 0;) {
        const std::vector<std::string> headings = SplitFields(lines[above], separator);
        const auto label = std::ranges::find_if(headings, IsLabelHeading);
        if (headings.size() > 1 && label != headings.end()) {
          return Table{above + 1, separator, column, static_cast<size_t>(label - headings.begin())};
        }
        if (headings.size() == 1 && names_a_file(headings[0])) first = above;
      }
      if (fields.size() == 2) return Table{first, separator, column, 1 - column};
      return InvalidArgument(
          fmt::format("line {} has {} columns; head one of them 'label'", line + 1, fields.size()));
    }
  }
  return InvalidArgument("no line has a file and its label; write lines such as 'cat.jpg,3'");
}

// Accepts "3.00" and "3.0e+00", which spreadsheets and NumPy write.
std::optional<int64_t> ParseNumber(std::string_view text) {
  constexpr double kLargest = 0x1p53;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number != std::trunc(number) ||
      std::abs(number) > kLargest) {
    return std::nullopt;
  }
  return static_cast<int64_t>(number);
}

void NumberNames(const std::vector<std::string>& names, FileList& list) {
  std::vector<std::string> classes = names;
  std::ranges::sort(classes);
  classes.erase(std::ranges::unique(classes).begin(), classes.end());
  for (const std::string& name : names) {
    list.labels.push_back(std::ranges::lower_bound(classes, name) - classes.begin());
  }
  list.notes.push_back(
      fmt::format("class names are numbered in sorted order: '{}' is 0, '{}' is {}",
                  classes.front(), classes.back(), classes.size() - 1));
}

}  // namespace

Result<FileList> ReadLabelsCsv(const fs::path& path) {
  TARE_ASSIGN_OR_RETURN(std::string bytes, ReadStart(path, kMaxFileSize));
  TARE_ASSIGN_OR_RETURN(const std::string text, ToUtf8(std::move(bytes)));
  std::vector<std::string_view> lines;
  const char newline = text.find('\n') == std::string::npos ? '\r' : '\n';
  for (size_t begin = 0; begin < text.size(); begin += lines.back().size() + 1) {
    lines.push_back(std::string_view(text).substr(begin, text.find(newline, begin) - begin));
  }

  FileList list{.folder = path.parent_path()};
  TARE_ASSIGN_OR_RETURN(const Table table, FindTable(lines, list.folder));
  std::vector<std::string> names;
  for (size_t line = table.first_line; line < lines.size(); ++line) {
    if (IsBlank(lines[line])) continue;
    const auto fail = [&](std::string_view what) {
      return InvalidArgument(fmt::format("line {}: {}", line + 1, what));
    };
    std::vector<std::string> fields = SplitFields(lines[line], table.separator);
    fields.resize(std::max(table.file_column, table.label_column) + 1);
    const std::string& file = fields[table.file_column];
    const std::string& label = fields[table.label_column];
    if (file.empty() || label.empty()) return fail("it needs both a file and a label");
    std::error_code error;
    if (!fs::is_regular_file(list.folder / file, error)) {
      return fail(fmt::format("there is no file '{}'; paths start at this folder", file));
    }
    const std::optional<int64_t> number = ParseNumber(label);
    if (number && *number < 0) return fail(fmt::format("label {} is below 0", label));
    if (number ? !names.empty() : !list.labels.empty()) {
      return fail(fmt::format("label '{}' mixes class numbers and names; use one kind", label));
    }
    list.files.push_back(file);
    list.label_lines.push_back(static_cast<int64_t>(line + 1));
    if (number) {
      list.labels.push_back(*number);
    } else {
      names.push_back(label);
    }
  }
  if (!names.empty()) NumberNames(names, list);
  return list;
}

}  // namespace tare
