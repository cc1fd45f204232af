#ifndef TARE_CALIB_DATA_FOLDERS_CSV_H_
#define TARE_CALIB_DATA_FOLDERS_CSV_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/base/errors.h"

// Text files, as spreadsheets and editors save them.
namespace tare {

// The file is UTF-8, or UTF-16 with a byte order mark.
Result<std::vector<std::string>> ReadLines(const std::filesystem::path& path);

// Without their quotes, or the spaces around them.
std::vector<std::string> SplitFields(std::string_view line, char separator);

}  // namespace tare

#endif  // TARE_CALIB_DATA_FOLDERS_CSV_H_
