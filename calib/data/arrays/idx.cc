#include "calib/data/arrays/idx.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

namespace tare {
namespace {

namespace fs = std::filesystem;

// Two zeros, the type and the rank, then each size in four bytes. All is big-endian.
Result<ArrayHeader> ReadHeader(ByteSource& source) {
  // By code, from 8 on.
  constexpr std::array<std::string_view, 7> kTypes = {"u1", "i1", "", ">i2", ">i4", ">f4", ">f8"};
  std::array<char, 4> word{};
  TARE_RETURN_IF_ERROR(source.Read(0, word));
  const size_t type = static_cast<uint8_t>(word[2] - 8);
  const int64_t rank = static_cast<uint8_t>(word[3]);
  if (word[0] != 0 || word[1] != 0 || type >= kTypes.size() || rank == 0) {
    return InvalidArgument("this is not an IDX file; download it again");
  }
  ArrayHeader header{.data_offset = 4 * (rank + 1)};
  TARE_ASSIGN_OR_RETURN(header.type, ParseNumberType(kTypes[type]));
  for (int64_t axis = 0; axis < rank; ++axis) {
    TARE_RETURN_IF_ERROR(source.Read(4 * (axis + 1), word));
    int64_t size = 0;
    for (const char byte : word) size = size << 8 | static_cast<uint8_t>(byte);
    header.shape.push_back(size);
  }
  return header;
}

Result<StoredArray> OpenArray(const fs::path& path) {
  TARE_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> source, OpenMaybeGzipped(path));
  TARE_ASSIGN_OR_RETURN(ArrayHeader header, ReadHeader(*source));
  return StoredArray::Create(std::move(header), std::move(source));
}

std::string NameWithoutGz(const fs::path& path) {
  return (path.extension() == ".gz" ? path.stem() : path.filename()).string();
}

std::optional<fs::path> FindLabels(const fs::path& images) {
  std::string name = NameWithoutGz(images);
  const size_t word = name.rfind("images");
  if (word == std::string::npos) return std::nullopt;
  name.replace(word, 6, "labels");
  const size_t rank = name.find_first_of("34", name.rfind("idx"));
  if (rank != std::string::npos) name[rank] = '1';
  for (const char* suffix : {"", ".gz"}) {
    fs::path labels = images.parent_path() / (name + suffix);
    std::error_code error;
    if (fs::exists(labels, error)) return labels;
  }
  return std::nullopt;
}

}  // namespace

bool IsIdxFile(const fs::path& path) {
  const Result<std::unique_ptr<ByteSource>> source = OpenMaybeGzipped(path);
  return source.ok() && ReadHeader(**source).ok();
}

Result<ArrayFile> OpenIdx(const fs::path& path) {
  ArrayFile file;
  TARE_ASSIGN_OR_RETURN(StoredArray images, OpenArray(path));
  file.entries.push_back({"", std::move(images)});
  if (const std::optional<fs::path> found = FindLabels(path)) {
    TARE_ASSIGN_OR_RETURN(StoredArray labels, At(found->filename().string(), OpenArray(*found)));
    file.entries.push_back({"labels", std::move(labels)});
  }
  return file;
}

std::vector<fs::path> FindIdxImages(const fs::path& folder) {
  std::vector<fs::path> images;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    const std::string name = NameWithoutGz(it->path());
    if (!name.starts_with('.') && name.find("images") != std::string::npos &&
        name.find("idx") != std::string::npos && name.ends_with("ubyte")) {
      images.push_back(it->path());
    }
  }
  // An unpacked file sorts before its gzipped twin, and stands for both.
  std::ranges::sort(images);
  images.erase(std::ranges::unique(images, {}, NameWithoutGz).begin(), images.end());
  return images;
}

Result<ArrayFile> OpenIdxSplit(const std::vector<fs::path>& images, DataOptions::Split split) {
  const bool train = split == DataOptions::Split::kTrain;
  std::vector<std::string> names;
  std::vector<std::string> chosen;
  for (const fs::path& path : images) {
    const std::string& name = names.emplace_back(path.filename().string());
    if (images.size() == 1 || (name.find("train") != std::string::npos) == train) {
      chosen.push_back(name);
    }
  }
  if (chosen.size() != 1) {
    return InvalidArgument(fmt::format("the folder has several sets ({}); name one of these files",
                                       fmt::join(names, ", ")));
  }
  TARE_ASSIGN_OR_RETURN(ArrayFile file,
                        At(chosen[0], OpenIdx(images[0].parent_path() / chosen[0])));
  if (images.size() > 1) {
    file.notes.push_back(fmt::format("using the {} set, {}; name a file to choose another",
                                     train ? "training" : "test", chosen[0]));
  }
  return file;
}

}  // namespace tare
