#ifndef TARE_CALIB_BASE_TEXT_H_
#define TARE_CALIB_BASE_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Figures and tables for people.
namespace tare {

// "318.0 KB", in powers of 1000.
std::string FormatBytes(int64_t bytes);
// "0.243 ms"
std::string FormatMilliseconds(double milliseconds);
// "87.22%", from a share of 1.
std::string FormatShare(double share);
// "1 sample", "10,000 samples"
std::string FormatCount(int64_t count, std::string_view noun);

// With each control character but those of `kept` spelled out, as in "\x1b". Names come from files,
// and a terminal would obey them.
std::string Printable(std::string_view text, std::string_view kept = "\n\t");

using TextTable = std::vector<std::vector<std::string>>;

// Left-aligned columns, two spaces apart.
std::string FormatTable(TextTable rows);

}  // namespace tare

#endif  // TARE_CALIB_BASE_TEXT_H_
