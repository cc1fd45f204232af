#ifndef TARE_MODELS_LOAD_FILE_KIND_H_
#define TARE_MODELS_LOAD_FILE_KIND_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace tare {

// What people pass in place of a model, data or a recipe.
struct FileKind {
  enum class Holds : uint8_t { kNothing, kModel, kData };

  // "a Keras file"
  std::string_view name;
  Holds holds;
  // How to get a model that Tare reads, or else the file that was meant.
  std::string_view remedy;
};

// For a file that its reader has refused: it goes by a few bytes, and may be wrong about others.
std::optional<FileKind> RecogniseFile(const std::filesystem::path& path);

}  // namespace tare

#endif  // TARE_MODELS_LOAD_FILE_KIND_H_
