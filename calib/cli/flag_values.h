// Reads the values of flags that have a syntax of their own. A bad one throws CLI11's
// ValidationError, which the parser prints as a usage error.
#ifndef TARE_CALIB_CLI_FLAG_VALUES_H_
#define TARE_CALIB_CLI_FLAG_VALUES_H_

#include <cstdint>
#include <map>
#include <string>

#include "calib/api/options.h"

namespace tare::cli {

// NAME=N
void AddDimension(const std::string& text, std::map<std::string, int64_t>& dimensions);
// OUTPUT=INPUT
void AddState(const std::string& text, std::map<std::string, std::string>& states);
// NAME=KIND
void AddOutputKind(const std::string& text, std::map<std::string, OutputKind>& kinds);
// The bytes of a size such as 48KB or 1.5MiB.
int64_t ParseSize(const std::string& text);

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_FLAG_VALUES_H_
