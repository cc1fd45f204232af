#include "calib/base/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

namespace tare {
namespace {

namespace fs = std::filesystem;

Status CannotWrite(const fs::path& path, std::string_view why) {
  return IoError(fmt::format("cannot write '{}': {}", path.string(), why));
}

fs::path FolderOf(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

bool Sync(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  // EINVAL: the file system has no such operation.
  const bool synced = fsync(descriptor) == 0 || errno == EINVAL;
  return close(descriptor) == 0 && synced;
}

bool IsUnder(const fs::path& path, const fs::path& folder) {
  std::error_code error;
  for (fs::path above = fs::weakly_canonical(fs::absolute(path, error), error);
       above.has_relative_path();) {
    above = above.parent_path();
    if (fs::equivalent(above, folder, error)) return true;
  }
  return false;
}

Status CheckTarget(const fs::path& path, std::span<const fs::path> inputs) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::none) return CannotWrite(path, error.message());
  if (fs::is_directory(status)) return CannotWrite(path, "it is a folder; name a file");
  if (!path.has_filename()) return CannotWrite(path, "the path has no file name");
  if (!fs::is_directory(FolderOf(path), error)) {
    return CannotWrite(path, fmt::format("the folder '{}' does not exist; create it first",
                                         FolderOf(path).string()));
  }
  for (const fs::path& input : inputs) {
    if (path.extension() != ".npz" || !IsUnder(path, input)) continue;
    return CannotWrite(path,
                       fmt::format("arrays in the folder '{}' are read as data; write it elsewhere",
                                   input.string()));
  }
  if (!fs::exists(status)) return {};
  // Renaming over a device or a pipe would replace it.
  if (!fs::is_regular_file(status)) return CannotWrite(path, "it is not a regular file");
  for (const fs::path& input : inputs) {
    if (fs::equivalent(path, input, error)) {
      return CannotWrite(path,
                         fmt::format("it is the input '{}'; choose another name", input.string()));
    }
  }
  if (access(path.c_str(), W_OK) != 0) return CannotWrite(path, "it is read-only");
  return {};
}

}  // namespace

Result<OutputFile> OutputFile::Create(const fs::path& path, std::span<const fs::path> inputs) {
  TARE_RETURN_IF_ERROR(CheckTarget(path, inputs));
  fs::path target = path;
  // The chain ends, or CheckTarget would have failed.
  for (std::error_code error; fs::is_symlink(target, error);) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  std::random_device random;
  const std::string name =
      fmt::format(".partial-{:08x}{:08x}{}", random(), random(), path.extension().string());
  OutputFile file(target, target.parent_path() / name);
  // Only trying tells whether a folder takes a new file.
  TARE_RETURN_IF_ERROR(file.Open());
  file.Discard();
  return file;
}

OutputFile::OutputFile(fs::path path, fs::path temporary_path)
    : path_(std::move(path)), temporary_path_(std::move(temporary_path)) {}

OutputFile::OutputFile(OutputFile&& other) noexcept { *this = std::move(other); }

OutputFile& OutputFile::operator=(OutputFile&& other) noexcept {
  if (this == &other) return *this;
  Discard();
  path_ = std::move(other.path_);
  temporary_path_ = std::move(other.temporary_path_);
  descriptor_ = std::exchange(other.descriptor_, -1);
  status_ = std::move(other.status_);
  return *this;
}

OutputFile::~OutputFile() { Discard(); }

Status OutputFile::Write(std::span<const std::byte> bytes) {
  TARE_RETURN_IF_ERROR(Open());
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return Fail();
    if (written > 0) bytes = bytes.subspan(written);
  }
  return {};
}

Status OutputFile::Commit() {
  TARE_RETURN_IF_ERROR(Open());
  // By name, since a library may have replaced the temporary file.
  if (!Sync(temporary_path_)) return Fail();
  // A file that is replaced keeps its permissions, where the file system has any.
  struct stat replaced{};
  if (stat(path_.c_str(), &replaced) == 0) chmod(temporary_path_.c_str(), replaced.st_mode & 0777);
  if (rename(temporary_path_.c_str(), path_.c_str()) != 0) return Fail();
  close(std::exchange(descriptor_, -1));
  // The file is whole even if its new name is not yet durable.
  Sync(FolderOf(path_));
  status_ = Internal(fmt::format("'{}' is already committed", path_.string()));
  return {};
}

Status OutputFile::Open() {
  if (!status_.ok() || descriptor_ >= 0) return status_;
  descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return descriptor_ < 0 ? Fail() : Status();
}

void OutputFile::Discard() {
  if (descriptor_ < 0) return;
  close(std::exchange(descriptor_, -1));
  unlink(temporary_path_.c_str());
}

Status OutputFile::Fail() {
  status_ = CannotWrite(path_, std::generic_category().message(errno));
  Discard();
  return status_;
}

}  // namespace tare
