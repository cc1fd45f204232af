#include "tests/support/test_files.h"

#include <gtest/gtest.h>
#include <png.h>
#include <zip.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "calib/data/arrays/npy.h"
#include "calib/data/arrays/npz.h"
#include "tests/support/results.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

void Require(bool done, const fs::path& path) {
  if (!done) throw std::runtime_error("cannot read or write " + path.string());
}

uint64_t BitsOf(float value, char kind, int size) {
  if (kind != 'f') return static_cast<uint64_t>(static_cast<int64_t>(value));
  return size == 4 ? std::bit_cast<uint32_t>(value) : std::bit_cast<uint64_t>(double{value});
}

}  // namespace

fs::path MakeTestFolder() {
  std::string path = (fs::path(testing::TempDir()) / "XXXXXX").string();
  Require(mkdtemp(path.data()) != nullptr, path);
  return path;
}

void WriteBytes(const fs::path& path, std::string_view bytes) {
  fs::create_directories(fs::absolute(path).parent_path());
  std::ofstream file(path, std::ios::binary);
  Require((file << bytes).flush().good(), path);
}

std::string ReadBytes(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  Require(file.good(), path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string NpyBytes(const Array& array, std::string_view type) {
  std::string bytes = FormatNpyHeader(type, array.shape);
  const int size = type.at(2) - '0';
  for (size_t at = 0; at < array.values.size(); ++at) {
    const bool is_exact = !array.integers.empty() && type[1] != 'f';
    const uint64_t bits = is_exact ? array.integers[at] : BitsOf(array.values[at], type[1], size);
    for (int i = 0; i < size; ++i) {
      bytes += static_cast<char>(bits >> 8 * (type[0] == '>' ? size - 1 - i : i));
    }
  }
  return bytes;
}

void WriteNpy(const fs::path& path, const Array& array, std::string_view type) {
  WriteBytes(path, NpyBytes(array, type));
}

void WriteNpz(const fs::path& path, const std::vector<NamedArray>& arrays, bool compressed) {
  WriteBytes(path, "");
  zip_t* archive = zip_open(path.c_str(), ZIP_TRUNCATE, nullptr);
  Require(archive != nullptr, path);
  // libzip reads these when it closes.
  std::vector<std::string> members;
  members.reserve(arrays.size());
  for (const NamedArray& array : arrays) {
    const std::string& bytes = members.emplace_back(NpyBytes(array.array, array.type));
    const zip_int64_t index =
        zip_file_add(archive, (array.name + ".npy").c_str(),
                     zip_source_buffer(archive, bytes.data(), bytes.size(), 0), ZIP_FL_ENC_UTF_8);
    const int method = compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
    Require(index >= 0 && zip_set_file_compression(archive, index, method, 1) == 0, path);
  }
  Require(zip_close(archive) == 0, path);
}

Array ReadNpzArray(const fs::path& path, const std::string& name) {
  ArrayFile file = Must(OpenNpz(path));
  const auto entry = std::ranges::find(file.entries, name, &ArrayEntry::name);
  Require(entry != file.entries.end(), path / name);
  StoredArray stored = Must(std::move(entry->array));
  const int64_t size = stored.sample_size();
  Array array{stored.shape(), std::vector<float>(stored.shape()[0] * size)};
  for (int64_t i = 0; i < array.shape[0]; ++i) {
    Must(stored.Read(i, std::span(array.values).subspan(i * size, size)));
  }
  return array;
}

void WritePng(const fs::path& path, int width, int height, std::span<const uint8_t> pixels) {
  const size_t channels = pixels.size() / width / height;
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width),
                  .height = static_cast<png_uint_32>(height),
                  .format = (channels > 2 ? PNG_FORMAT_FLAG_COLOR : 0) |
                            (channels % 2 == 0 ? PNG_FORMAT_FLAG_ALPHA : 0)};
  WriteBytes(path, "");
  Require(png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), 0, nullptr) != 0, path);
}

}  // namespace tare
