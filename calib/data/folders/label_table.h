#ifndef TARE_CALIB_DATA_FOLDERS_LABEL_TABLE_H_
#define TARE_CALIB_DATA_FOLDERS_LABEL_TABLE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "calib/data/folders/file_finder.h"
#include "sdk/base/errors.h"

namespace tare {

// The rows of a labels.csv, without its titles and its blank lines.
struct LabelTable {
  struct Row {
    // From 1.
    int64_t line;
    std::vector<std::string> cells;

    // Empty past the end.
    std::string_view operator[](size_t column) const {
      return column < cells.size() ? cells[column] : std::string_view();
    }
  };

  // In lower case, and with only their letters and digits. None if there is no header.
  std::vector<std::string> headings;
  // At least one.
  std::vector<Row> rows;
  size_t file_column = 0;
};

// Works out the separator, the header and which column has the files. Unsupported if no line names
// a file and something more.
Result<LabelTable> FindLabelTable(std::span<const std::string> lines, FileFinder& files);

// Such as "label", "Class ID" or "category_name", as LabelTable has them.
bool IsLabelHeading(std::string_view heading);

// Accepts "3.00", "3.0e+00" and "3,0", which spreadsheets and NumPy write.
std::optional<double> ParseNumber(std::string_view cell);

}  // namespace tare

#endif  // TARE_CALIB_DATA_FOLDERS_LABEL_TABLE_H_
