#ifndef TARE_CALIB_API_METRIC_COMMAND_H_
#define TARE_CALIB_API_METRIC_COMMAND_H_

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "sdk/base/errors.h"

namespace tare {

// Starts the program, without a shell, with the path as its one argument. Returns the number that
// it prints.
Result<double> RunMetric(const std::string& program, const std::filesystem::path& model);

// The same for a .tare file that is in memory.
Result<double> RunMetric(const std::string& program, std::span<const std::byte> file);

}  // namespace tare

#endif  // TARE_CALIB_API_METRIC_COMMAND_H_
