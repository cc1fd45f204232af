#ifndef TARE_CALIB_DATA_FOLDERS_NAMES_H_
#define TARE_CALIB_DATA_FOLDERS_NAMES_H_

#include <optional>
#include <string>
#include <string_view>

// Comparing the names of files and classes as people do.
namespace tare {

// "2.png" comes before "10.png".
bool IsNaturallyBefore(const std::string& a, const std::string& b);

// Equal for names that differ only in their Unicode normal form, as those from macOS and from
// Windows do. Empty if the name is not UTF-8.
std::optional<std::string> Normalized(std::string_view name);
// The same, whatever their letter case.
std::optional<std::string> Folded(std::string_view name);

}  // namespace tare

#endif  // TARE_CALIB_DATA_FOLDERS_NAMES_H_
