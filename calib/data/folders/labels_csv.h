#ifndef TARE_CALIB_DATA_FOLDERS_LABELS_CSV_H_
#define TARE_CALIB_DATA_FOLDERS_LABELS_CSV_H_

#include <filesystem>
#include <span>
#include <string>

#include "calib/data/folders/file_list.h"
#include "sdk/base/errors.h"

namespace tare {

// Reads rows of a file and its label, as spreadsheets save them. Labels are all class numbers, or
// all names. A fault of the labels alone becomes the list's label_problem. Unsupported if the table
// does not say which files there are.
Result<FileList> ReadLabelsCsv(const std::filesystem::path& path,
                               std::span<const std::string> class_list = {});

}  // namespace tare

#endif  // TARE_CALIB_DATA_FOLDERS_LABELS_CSV_H_
