#include "calib/data/arrays/npz.h"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "models/load/file_kind.h"

namespace tare {
namespace {

class MemberSource final : public ByteSource {
 public:
  MemberSource(std::shared_ptr<zip_t> archive, const zip_stat_t& member)
      : archive_(std::move(archive)),
        index_(member.index),
        size_(static_cast<int64_t>(member.size)),
        compressed_(member.comp_method != ZIP_CM_STORE) {}

  int64_t max_size() const override { return size_; }

  Status Read(int64_t offset, std::span<char> bytes) override {
    Status status = Seek(offset);
    if (status.ok()) status = ReadOn(bytes);
    // libzip compares the checksum only when it is asked for more than there is.
    char beyond = 0;
    if (status.ok() && position_ == size_ && zip_fread(file_.get(), &beyond, 1) < 0) {
      status = Damaged();
    }
    if (!status.ok()) file_.reset();
    return status;
  }

 private:
  Status Seek(int64_t offset) {
    if (!file_ || offset < position_) {
      file_.reset(zip_fopen_index(archive_.get(), index_, 0));
      if (!file_) return IoError(fmt::format("cannot be read: {}", zip_strerror(archive_.get())));
      position_ = 0;
    }
    if (!compressed_ && offset != position_) {
      if (zip_fseek(file_.get(), offset, SEEK_SET) != 0) return Damaged();
      position_ = offset;
    }
    while (position_ < offset) {
      skipped_.resize(std::min<int64_t>(offset - position_, 1 << 16));
      TARE_RETURN_IF_ERROR(ReadOn(skipped_));
    }
    return {};
  }

  Status ReadOn(std::span<char> bytes) {
    while (!bytes.empty()) {
      const zip_int64_t count = zip_fread(file_.get(), bytes.data(), bytes.size());
      if (count <= 0) return count == 0 ? Truncated() : Damaged();
      position_ += count;
      bytes = bytes.subspan(count);
    }
    return {};
  }

  Status Damaged() const {
    return InvalidArgument(fmt::format("the archive is damaged ({}); copy or save it again",
                                       zip_file_strerror(file_.get())));
  }

  std::shared_ptr<zip_t> archive_;
  zip_uint64_t index_;
  int64_t size_;
  bool compressed_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_{nullptr, zip_fclose};
  int64_t position_ = 0;
  std::vector<char> skipped_;
};

Status OpenError(int code) {
  // The directory is the last thing in a zip file.
  if (code == ZIP_ER_NOZIP || code == ZIP_ER_TRUNCATED_ZIP) return Truncated();
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  Status status = IoError(fmt::format("cannot be read: {}", zip_error_strerror(&error)));
  zip_error_fini(&error);
  return status;
}

}  // namespace

Result<std::vector<NpzMember>> ListNpz(const std::filesystem::path& path) {
  int code = 0;
  zip_t* opened = zip_open(path.c_str(), ZIP_RDONLY, &code);
  if (opened == nullptr) return OpenError(code);
  const std::shared_ptr<zip_t> archive(opened, zip_discard);
  std::error_code error;
  const uintmax_t file_size = std::filesystem::file_size(path, error);

  std::vector<NpzMember> members;
  for (zip_int64_t index = 0; index < zip_get_num_entries(opened, 0); ++index) {
    zip_stat_t member;
    if (zip_stat_index(opened, index, 0, &member) != 0) return OpenError(ZIP_ER_INCONS);
    const std::string_view name = member.name;
    if (!name.ends_with(".npy") || name.starts_with("__MACOSX/")) continue;
    if (member.size / kMaxCompression > file_size) {
      return Unsupported(
          fmt::format("'{}' would unpack to {} bytes, past the limit of {} times the file; save it "
                      "with numpy.savez_compressed",
                      name, member.size, kMaxCompression));
    }
    members.push_back(
        {std::string(name.substr(0, name.rfind('.'))), [archive, member](Holding holding) {
           return OpenNpy(std::make_unique<MemberSource>(archive, member), holding);
         }});
  }
  if (!members.empty()) return members;
  const std::optional<FileKind> kind = RecogniseFile(path);
  if (kind && kind->holds == FileKind::Holds::kModel) {
    return InvalidArgument(
        fmt::format("this is {}; save the samples with numpy.savez", kind->name));
  }
  return InvalidArgument("the archive holds no NumPy arrays; if it holds images, unpack it");
}

Result<ArrayFile> OpenNpz(const std::filesystem::path& path, Holding holding) {
  constexpr size_t kMaxArrays = 4096;
  TARE_ASSIGN_OR_RETURN(const std::vector<NpzMember> members, ListNpz(path));
  if (members.size() > kMaxArrays) {
    return Unsupported(
        fmt::format("its {} named arrays exceed the limit of {}; stack the samples, with one array "
                    "for each input",
                    members.size(), kMaxArrays));
  }
  ArrayFile file;
  for (const NpzMember& member : members)
    file.entries.push_back({member.name, member.open(holding)});
  return file;
}

}  // namespace tare
