#ifndef TARE_CALIB_BASE_OUTPUT_FILE_H_
#define TARE_CALIB_BASE_OUTPUT_FILE_H_

#include <cstddef>
#include <filesystem>
#include <span>

#include "sdk/base/errors.h"

namespace tare {

// A file that appears whole or not at all. Nothing is on disk before the first
// Write, and the destructor removes what was not committed.
class OutputFile {
 public:
  // Call this before the work starts: it refuses a path that cannot be written,
  // a folder, or one of `inputs`. A symbolic link is followed.
  static Result<OutputFile> Create(const std::filesystem::path& path,
                                   std::span<const std::filesystem::path> inputs = {});

  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&& other) noexcept;
  ~OutputFile();

  // Appends. After a failure, Commit fails too.
  Status Write(std::span<const std::byte> bytes);
  // Holds all that was written, from the first Write until Commit.
  const std::filesystem::path& temporary_path() const { return temporary_path_; }
  // Where the file will appear.
  const std::filesystem::path& path() const { return path_; }
  Status Commit();

 private:
  OutputFile(std::filesystem::path path, std::filesystem::path temporary_path);

  Status Open();
  void Discard();
  // Keeps errno as the lasting error, and discards the temporary file.
  Status Fail();

  std::filesystem::path path_;
  std::filesystem::path temporary_path_;
  int descriptor_ = -1;
  Status status_;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_OUTPUT_FILE_H_
