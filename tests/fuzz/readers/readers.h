#ifndef TARE_TESTS_FUZZ_READERS_READERS_H_
#define TARE_TESTS_FUZZ_READERS_READERS_H_

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "sdk/base/errors.h"

// The readers of the files that users bring, as a fuzzer sees them.
namespace tare::fuzz {

enum class Verdict : uint8_t { kRefused, kRead };

struct Reader {
  std::string_view name;
  // What the file is called.
  std::string_view file;
  // Reads all of the file. A refusal is no error, but a broken promise is.
  Result<Verdict> (*exercise)(const std::filesystem::path& file);
  // Gets the bytes past a checksum. May be null.
  void (*reseal)(std::string& bytes) = nullptr;
};

std::span<const Reader> Readers();

// Saves the bytes in the folder, which it may fill with other files, and has them read.
Result<Verdict> Exercise(const Reader& reader, std::string bytes,
                         const std::filesystem::path& folder);

// An error unless the refusal blames the file.
Result<Verdict> Refused(const Status& refusal);

Result<Verdict> ExerciseOnnx(const std::filesystem::path& file);
Result<Verdict> ExerciseTflite(const std::filesystem::path& file);
Result<Verdict> ExerciseArrays(const std::filesystem::path& file);
Result<Verdict> ExerciseImage(const std::filesystem::path& file);
Result<Verdict> ExerciseLabels(const std::filesystem::path& file);
Result<Verdict> ExerciseRecipe(const std::filesystem::path& file);
Result<Verdict> ExerciseCheckpoint(const std::filesystem::path& file);

}  // namespace tare::fuzz

#endif  // TARE_TESTS_FUZZ_READERS_READERS_H_
