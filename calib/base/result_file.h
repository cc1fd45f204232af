#ifndef TARE_CALIB_BASE_RESULT_FILE_H_
#define TARE_CALIB_BASE_RESULT_FILE_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include "calib/base/output_file.h"

namespace tare {

enum class ResultKind : uint8_t { kTare, kNpz, kHtml, kToml };

// As OutputFile::Create. It also refuses a name that promises another format, and one that
// would destroy a file of another kind, such as a model's external weights.
Result<OutputFile> CreateResultFile(const std::filesystem::path& path, ResultKind kind,
                                    std::span<const std::filesystem::path> inputs);

// For a format that people write too: whether the path is free, or an empty file, or one that
// `is_tares_own` knows.
bool MayReplace(const std::filesystem::path& path,
                bool (*is_tares_own)(std::span<const std::byte> file));

}  // namespace tare

#endif  // TARE_CALIB_BASE_RESULT_FILE_H_
