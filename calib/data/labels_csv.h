#ifndef TARE_CALIB_DATA_LABELS_CSV_H_
#define TARE_CALIB_DATA_LABELS_CSV_H_

#include <filesystem>

#include "calib/data/file_list.h"
#include "sdk/base/errors.h"

namespace tare {

// Reads rows of a file and its label, as spreadsheets save them. Labels are all
// class numbers, or all names, which are numbered in sorted order.
Result<FileList> ReadLabelsCsv(const std::filesystem::path& path);

}  // namespace tare

#endif  // TARE_CALIB_DATA_LABELS_CSV_H_
