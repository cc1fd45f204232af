#include "models/load/file_kind.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <system_error>

namespace tare {
namespace {

namespace fs = std::filesystem;
using enum FileKind::Holds;

constexpr std::string_view kFromTorch =
    "load it in PyTorch, and export the model with torch.onnx.export";
constexpr std::string_view kFromKeras =
    "convert the model with tf.lite.TFLiteConverter, without optimizations";
constexpr std::string_view kModelFirst = "name the model first, and the data after --data";
constexpr FileKind kSavedModel{"a TensorFlow SavedModel", kModel, kFromKeras};

// A zip file lists its members at the end.
std::string ReadEnds(const fs::path& path, std::streamoff size) {
  const std::streamoff each = std::min<std::streamoff>(size, 1 << 16);
  std::string ends(2 * each, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(ends.data(), each).seekg(size - each).read(ends.data() + each, each);
  return file ? ends : "";
}

FileKind KindOfZip(std::string_view ends) {
  const auto lists = [&](std::string_view name) { return ends.find(name) != std::string::npos; };
  if (lists("data.pkl") || lists("/archive_format")) return {"a PyTorch file", kModel, kFromTorch};
  if (lists(".weights.h5")) return {"a Keras file", kModel, kFromKeras};
  if (lists(".npy")) return {"a NumPy archive", kData, kModelFirst};
  return {"a zip archive", kNothing, "unpack it"};
}

std::optional<FileKind> KindOfBytes(std::string_view ends) {
  const auto has = [&](size_t at, std::string_view magic) {
    return ends.size() > at && ends.substr(at).starts_with(magic);
  };
  if (has(0, "version https://git-lfs"))
    return FileKind{"a Git LFS pointer", kNothing, "run 'git lfs pull'"};
  if (has(0, "<!DOCTYPE") || has(0, "<!doctype") || has(0, "<html")) {
    return FileKind{"a web page", kNothing, "download the file that it links to"};
  }
  if (has(0, "\x1f\x8b")) return FileKind{"a gzip archive", kNothing, "unpack it"};
  if (has(0, "PK\3\4")) return KindOfZip(ends);
  if (has(0, "\x89HDF")) return FileKind{"an HDF5 file, such as Keras saves", kModel, kFromKeras};
  if (has(0, "\x93NUMPY")) return FileKind{"a NumPy array", kData, kModelFirst};
  if (has(0, "GGUF")) return FileKind{"a GGUF file", kModel, "export the float model to ONNX"};
  if (has(8, "{\"")) return FileKind{"a safetensors file, which has no graph", kModel, kFromTorch};
  // The second byte is the protocol.
  if (has(0, "\x80") && ends[1] >= 2 && ends[1] <= 5) {
    return FileKind{"a Python pickle, which is never loaded", kModel, kFromTorch};
  }
  return std::nullopt;
}

}  // namespace

std::optional<FileKind> RecogniseFile(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path / "saved_model.pb", error)) return kSavedModel;
  const uintmax_t size = fs::file_size(path, error);
  if (error) return std::nullopt;
  if (size == 0) return FileKind{"an empty file", kNothing, "copy, download or save it again"};
  if (auto kind = KindOfBytes(ReadEnds(path, static_cast<std::streamoff>(size)))) return kind;
  return path.filename() == "saved_model.pb" ? std::optional(kSavedModel) : std::nullopt;
}

}  // namespace tare
