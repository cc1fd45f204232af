#include "calib/base/result_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "sdk/format/mapped_file.h"
#include "sdk/format/reader.h"

namespace tare {
namespace {

constexpr auto kKnownExtensions =
    std::to_array<std::string_view>({".csv", ".html", ".jpeg", ".jpg", ".json", ".npy", ".npz",
                                     ".onnx", ".png", ".tare", ".tflite", ".toml"});

// By ResultKind.
constexpr auto kUsualExtensions =
    std::to_array<std::string_view>({".tare", ".npz", ".html", ".toml"});

bool HoldsAnotherKind(const std::filesystem::path& path, ResultKind kind) {
  const Result<format::MappedFile> file = format::MappedFile::Open(path.string());
  if (!file.ok() || file->bytes().empty()) return false;
  const auto bytes = file->bytes();
  if (kind == ResultKind::kTare) return !format::HasIdentifier(bytes);
  // Text has no mark to go by.
  if (kind != ResultKind::kNpz) return true;
  return bytes.size() < 2 || bytes[0] != std::byte{'P'} || bytes[1] != std::byte{'K'};
}

}  // namespace

Result<OutputFile> CreateResultFile(const std::filesystem::path& path, ResultKind kind,
                                    std::span<const std::filesystem::path> inputs) {
  TARE_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(path, inputs));
  const std::string_view usual = kUsualExtensions[static_cast<size_t>(kind)];
  const std::string extension = path.extension().string();
  if (extension == usual) return file;
  if (std::ranges::count(kKnownExtensions, extension) > 0) {
    return InvalidArgument(fmt::format(
        "cannot write '{0}': the result is a {1} file; end its name in {1}", path.string(), usual));
  }
  if (HoldsAnotherKind(path, kind)) {
    return InvalidArgument(
        fmt::format("cannot write '{}': it exists, and is not a {} file; choose another name",
                    path.string(), usual));
  }
  return file;
}

bool MayReplace(const std::filesystem::path& path,
                bool (*is_tares_own)(std::span<const std::byte> file)) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) || std::filesystem::is_empty(path, error))
    return true;
  const Result<format::MappedFile> file = format::MappedFile::Open(path.string());
  return file.ok() && is_tares_own(file->bytes());
}

}  // namespace tare
