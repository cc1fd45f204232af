#include "calib/data/arrays/npz_writer.h"

#include <fmt/format.h>
#include <unistd.h>
#include <zip.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <span>
#include <system_error>

#include "calib/data/arrays/npy.h"
#include "models/graph/shape.h"
#include "sdk/format/integers.h"

namespace tare {
namespace {

// 1 January 1980, the earliest that a zip file can state.
constexpr zip_uint16_t kFixedDate = (1 << 5) | 1;
constexpr zip_uint32_t kRegularFileMode = 0100644;

bool WriteHeader(std::FILE* file, std::span<const int64_t> shape, ElementType type) {
  std::string code = std::endian::native == std::endian::little ? "<" : ">";
  code += type == ElementType::kFloat32 ? 'f' : 'i';
  code += type == ElementType::kInt64 ? '8' : '4';
  const std::string header = FormatNpyHeader(code, shape);
  return std::fwrite(header.data(), 1, header.size(), file) == header.size();
}

bool WriteValues(std::FILE* file, const Array& array, ElementType type) {
  std::span bytes = std::as_bytes(std::span(array.values));
  std::vector<std::byte> encoded;
  if (type != ElementType::kFloat32)
    bytes = encoded = format::EncodeIntegers(IntegersOf(array, type), InterfaceTypeOf(type));
  return bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
}

// Takes `source`, also if it fails.
bool AddMember(zip_t* archive, const std::string& name, zip_source_t* source) {
  const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, kFixedDate, 0) == 0 &&
         zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX,
                                          kRegularFileMode << 16) == 0;
}

}  // namespace

Result<NpzWriter> NpzWriter::Create(OutputFile file) {
  NpzWriter writer(std::move(file));
  TARE_ASSIGN_OR_RETURN(writer.wholes_spool_, writer.CreateSpool());
  return writer;
}

Status NpzWriter::Append(const std::string& name, const Array& rows, ElementType type) {
  if (rows.shape.empty() || ElementCount(ToShape(rows.shape)) != std::ssize(rows.values)) {
    return Internal(fmt::format("array '{}': {} values are not rows of shape {}", name,
                                rows.values.size(), ToString(ToShape(rows.shape))));
  }
  auto member = std::ranges::find(members_, name, &Member::name);
  if (member == members_.end()) {
    TARE_ASSIGN_OR_RETURN(Spool spool, CreateSpool());
    if (!WriteHeader(spool.get(), rows.shape, type)) return WriteError();
    member = members_.insert(member, {name, rows.shape, type, std::move(spool)});
    member->shape[0] = 0;
  }
  if (!std::ranges::equal(std::span(rows.shape).subspan(1), std::span(member->shape).subspan(1))) {
    return InvalidArgument(fmt::format("array '{}': rows of shape {} cannot follow {}", name,
                                       ToString(ToShape(rows.shape)),
                                       ToString(ToShape(member->shape))));
  }
  if (!WriteValues(member->spool.get(), rows, member->type)) return WriteError();
  member->shape[0] += rows.shape[0];
  return {};
}

Status NpzWriter::Add(const std::string& name, const Array& whole, ElementType type) {
  std::FILE* spool = wholes_spool_.get();
  const int64_t start = std::ftell(spool);
  if (!WriteHeader(spool, whole.shape, type) || !WriteValues(spool, whole, type))
    return WriteError();
  wholes_.push_back({name, start, std::ftell(spool) - start});
  return {};
}

Status NpzWriter::Commit() {
  std::vector<Member> members = std::exchange(members_, {});
  if (members.empty() && wholes_.empty()) return Internal("a .npz file needs at least one array");
  // Makes the temporary file, so that it is removed if libzip fails.
  TARE_RETURN_IF_ERROR(file_.Write({}));
  const auto failed = [&](std::string_view why) {
    return IoError(fmt::format("cannot write '{}': {}", file_.path().string(), why));
  };
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(file_.temporary_path().c_str(), ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive) return WriteError();
  for (Member& member : members) {
    std::FILE* spool = member.spool.get();
    if (std::fseek(spool, 0, SEEK_SET) != 0 || !WriteHeader(spool, member.shape, member.type) ||
        std::fseek(spool, 0, SEEK_SET) != 0 || std::ferror(spool) != 0) {
      return WriteError();
    }
    zip_source_t* source =
        zip_source_filep(archive.get(), member.spool.release(), 0, ZIP_LENGTH_TO_END);
    if (source == nullptr) member.spool.reset(spool);
    if (source == nullptr || !AddMember(archive.get(), member.name + ".npy", source)) {
      return failed(fmt::format("array '{}': {}", member.name, zip_strerror(archive.get())));
    }
  }
  if (std::fflush(wholes_spool_.get()) != 0) return WriteError();
  // By name, libzip opens it for one member at a time.
  const std::string spool_name = fmt::format("/proc/self/fd/{}", fileno(wholes_spool_.get()));
  for (const auto& [name, start, size] : std::exchange(wholes_, {})) {
    zip_source_t* source = zip_source_file(archive.get(), spool_name.c_str(), start, size);
    if (source == nullptr || !AddMember(archive.get(), name + ".npy", source)) {
      return failed(fmt::format("array '{}': {}", name, zip_strerror(archive.get())));
    }
  }
  zip_t* closing = archive.release();
  if (zip_close(closing) != 0) {
    archive.reset(closing);
    return failed(zip_strerror(closing));
  }
  return file_.Commit();
}

// Beside the target, since the system's temporary folder may be in memory.
Result<NpzWriter::Spool> NpzWriter::CreateSpool() const {
  const std::string path = file_.temporary_path().string() + ".rows";
  Spool spool(std::fopen(path.c_str(), "w+xe"));
  if (!spool) return WriteError();
  unlink(path.c_str());
  return spool;
}

Status NpzWriter::WriteError() const {
  const std::string why = std::generic_category().message(errno);
  return IoError(fmt::format("cannot write '{}': {}", file_.path().string(), why));
}

}  // namespace tare
