#include "calib/data/arrays/byte_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace tare {
namespace {

Status SystemError() {
  const std::string why = std::generic_category().message(errno);
  return IoError("cannot be read: " + why);
}

class FileSource final : public ByteSource {
 public:
  FileSource(int descriptor, int64_t size) : descriptor_(descriptor), size_(size) {}
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override { close(descriptor_); }

  int64_t max_size() const override { return size_; }

  Status Read(int64_t offset, std::span<char> bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return count == 0 ? Truncated() : SystemError();
      bytes = bytes.subspan(count);
      offset += count;
    }
    return {};
  }

 private:
  int descriptor_;
  int64_t size_;
};

class GzipSource final : public ByteSource {
 public:
  GzipSource(gzFile file, int64_t max_size) : file_(file, gzclose), max_size_(max_size) {
    gzbuffer(file, 1 << 16);
  }

  int64_t max_size() const override { return max_size_; }

  Status Read(int64_t offset, std::span<char> bytes) override {
    if (gzseek(file_.get(), offset, SEEK_SET) == offset &&
        gzfread(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size()) {
      return {};
    }
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (code == Z_ERRNO) return SystemError();
    if (code == Z_OK || code == Z_BUF_ERROR) return Truncated();
    return InvalidArgument("the compressed data is damaged; copy or download the file again");
  }

 private:
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  int64_t max_size_;
};

}  // namespace

Result<std::unique_ptr<ByteSource>> OpenFile(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return SystemError();
  if (!S_ISREG(status.st_mode)) {
    return InvalidArgument("this is not a regular file; save the data to one");
  }
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return SystemError();
  return std::make_unique<FileSource>(descriptor, status.st_size);
}

Result<std::unique_ptr<ByteSource>> OpenMaybeGzipped(const std::filesystem::path& path) {
  TARE_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> plain, OpenFile(path));
  std::string magic(2, '\0');
  if (!plain->Read(0, magic).ok() || magic != "\x1f\x8b") return plain;
  gzFile file = gzopen(path.c_str(), "rbe");
  if (file == nullptr) return SystemError();
  return std::make_unique<GzipSource>(file, plain->max_size() * kMaxCompression);
}

Result<std::string> ReadStart(const std::filesystem::path& path, int64_t limit) {
  TARE_ASSIGN_OR_RETURN(const std::unique_ptr<ByteSource> file, OpenFile(path));
  std::string bytes(std::min(limit, file->max_size()), '\0');
  TARE_RETURN_IF_ERROR(file->Read(0, bytes));
  return bytes;
}

Status Truncated() {
  return InvalidArgument("the file is truncated; copy, download or save it again");
}

}  // namespace tare
