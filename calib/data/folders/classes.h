#ifndef TARE_CALIB_DATA_FOLDERS_CLASSES_H_
#define TARE_CALIB_DATA_FOLDERS_CLASSES_H_

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "calib/data/folders/file_list.h"
#include "sdk/base/errors.h"

// From the names of classes to their numbers.
namespace tare {

// One name to a line, in the order of the model's scores.
Result<std::vector<std::string>> ReadClassList(const std::filesystem::path& path);

// Gives each file of the list the number of its class's name: by the user's `class_list`, or
// without one by the sorted order of `all_names`. Refuses an order that is in doubt.
Status NumberClasses(std::span<const std::string> names, std::vector<std::string> all_names,
                     std::span<const std::string> class_list, FileList& list);

}  // namespace tare

#endif  // TARE_CALIB_DATA_FOLDERS_CLASSES_H_
