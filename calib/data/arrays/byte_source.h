#ifndef TARE_CALIB_DATA_ARRAYS_BYTE_SOURCE_H_
#define TARE_CALIB_DATA_ARRAYS_BYTE_SOURCE_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "sdk/base/errors.h"

namespace tare {

// Deflate cannot shrink data by more.
inline constexpr int64_t kMaxCompression = 1032;

// Bytes that stay on disk. Errors do not name the file; callers do.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Exact, except for gzip, which does not record it.
  virtual int64_t max_size() const = 0;
  // Fills all of `bytes`. Compressed data starts over to go backwards.
  virtual Status Read(int64_t offset, std::span<char> bytes) = 0;
};

Result<std::unique_ptr<ByteSource>> OpenFile(const std::filesystem::path& path);
// Decompresses the file if it is gzipped.
Result<std::unique_ptr<ByteSource>> OpenMaybeGzipped(const std::filesystem::path& path);

// The file's first `limit` bytes, or all if it is shorter.
Result<std::string> ReadStart(const std::filesystem::path& path, int64_t limit);

// The error of reading past the end.
Status Truncated();

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_BYTE_SOURCE_H_
