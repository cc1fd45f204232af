#ifndef TARE_SDK_FORMAT_MAPPED_FILE_H_
#define TARE_SDK_FORMAT_MAPPED_FILE_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "sdk/base/errors.h"

namespace tare::format {

// A file, mapped read-only.
class MappedFile {
 public:
  MappedFile() = default;
  static Result<MappedFile> Open(const std::string& path);

  std::span<const std::byte> bytes() const { return {start_.get(), start_.get_deleter().size}; }

 private:
  struct Unmap {
    size_t size;
    void operator()(std::byte* start) const;
  };

  std::unique_ptr<std::byte, Unmap> start_;
};

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_MAPPED_FILE_H_
