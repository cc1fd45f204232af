#ifndef TARE_TESTS_SUPPORT_TEST_FILES_H_
#define TARE_TESTS_SUPPORT_TEST_FILES_H_

// Small data files for tests. Every function throws if it fails.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "calib/data/dataset.h"

namespace tare {

// A new, empty folder.
std::filesystem::path MakeTestFolder();

// Makes the folders above `path` too, as do all the writers below.
void WriteBytes(const std::filesystem::path& path, std::string_view bytes);
std::string ReadBytes(const std::filesystem::path& path);

// The contents of a .npy file, with the values cast to `type`: any of NumPy's
// integer types, "<f4" or "<f8", in either byte order.
std::string NpyBytes(const Array& array, std::string_view type = "<f4");
void WriteNpy(const std::filesystem::path& path, const Array& array, std::string_view type = "<f4");

struct NamedArray {
  std::string name;
  Array array;
  std::string type = "<f4";
};

// WriteNpz(path, {{"images", images}, {"labels", labels, "<i8"}});
void WriteNpz(const std::filesystem::path& path, const std::vector<NamedArray>& arrays,
              bool compressed = false);
Array ReadNpzArray(const std::filesystem::path& path, const std::string& name);

// `pixels` are rows of grey, grey and alpha, RGB or RGBA, by their number.
void WritePng(const std::filesystem::path& path, int width, int height,
              std::span<const uint8_t> pixels);

}  // namespace tare

#endif  // TARE_TESTS_SUPPORT_TEST_FILES_H_
