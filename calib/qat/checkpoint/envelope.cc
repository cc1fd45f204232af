#include "calib/qat/checkpoint/envelope.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "calib/base/output_file.h"

namespace tare::envelope {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they are");

constexpr uint32_t kVersion = 2;

struct Preamble {
  std::array<char, 8> magic = {'T', 'A', 'R', 'E', 'C', 'K', 'P', 'T'};
  uint32_t version = kVersion;
  uint32_t header_size = 0;
  uint64_t file_size = 0;
};

constexpr size_t kOverhead = sizeof(Preamble) + sizeof(uint32_t);

template <typename T>
Bytes BytesOf(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

uint32_t Crc32(uint32_t before, Bytes bytes) {
  // zlib starts over at a null pointer, which is what an empty tensor has.
  if (bytes.empty()) return before;
  return crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

Status Unusable(std::string_view why) {
  return InvalidArgument(
      fmt::format("the checkpoint is {}; restore a copy, or train again without --resume", why));
}

}  // namespace

Status Write(const std::filesystem::path& path, Bytes header, std::span<const Bytes> tensors) {
  Preamble preamble{.header_size = static_cast<uint32_t>(header.size()),
                    .file_size = kOverhead + header.size()};
  for (const Bytes tensor : tensors) preamble.file_size += tensor.size();
  std::vector<Bytes> parts = {BytesOf(preamble), header};
  parts.insert(parts.end(), tensors.begin(), tensors.end());

  TARE_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(path));
  uint32_t checksum = 0;
  for (const Bytes part : parts) {
    checksum = Crc32(checksum, part);
    TARE_RETURN_IF_ERROR(file.Write(part));
  }
  TARE_RETURN_IF_ERROR(file.Write(BytesOf(checksum)));
  return file.Commit();
}

bool IsCheckpoint(Bytes file) {
  const Preamble preamble;
  const Bytes magic = BytesOf(preamble.magic);
  return std::ranges::mismatch(file, magic).in1 ==
         file.begin() + std::min(file.size(), magic.size());
}

Result<Contents> Open(Bytes file) {
  if (!IsCheckpoint(file)) {
    return InvalidArgument(
        "this is not a checkpoint; give the file that `tare train --checkpoint` wrote");
  }
  if (file.size() < kOverhead) return Unusable(fmt::format("truncated to {} bytes", file.size()));
  Preamble preamble;
  std::memcpy(&preamble, file.data(), sizeof(preamble));
  if (preamble.version > kVersion) {
    return Unsupported(
        fmt::format("the checkpoint has version {}, but this Tare reads up to version {}; resume "
                    "it with the newer Tare that wrote it",
                    preamble.version, kVersion));
  }
  if (file.size() < preamble.file_size) {
    return Unusable(fmt::format("truncated to {} of {} bytes", file.size(), preamble.file_size));
  }
  const Bytes covered = file.first(file.size() - sizeof(uint32_t));
  const uint32_t checksum = Crc32(0, covered);
  if (!std::ranges::equal(BytesOf(checksum), file.last(sizeof(checksum)))) {
    return Damaged("its checksum does not match");
  }
  const Bytes contents = covered.subspan(sizeof(preamble));
  if (preamble.header_size > contents.size()) return Damaged("its header is longer than the file");
  return Contents{contents.first(preamble.header_size), contents.subspan(preamble.header_size),
                  preamble.version};
}

Status Damaged(std::string_view how) { return Unusable(fmt::format("damaged: {}", how)); }

}  // namespace tare::envelope
