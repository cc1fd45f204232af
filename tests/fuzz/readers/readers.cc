#include "tests/fuzz/readers/readers.h"

#include <zlib.h>

#include <array>
#include <cstring>
#include <fstream>

namespace tare::fuzz {
namespace {

uint32_t Crc32(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void ResealCheckpoint(std::string& bytes) {
  if (bytes.size() < sizeof(uint32_t)) return;
  const size_t covered = bytes.size() - sizeof(uint32_t);
  const uint32_t checksum = Crc32(std::string_view(bytes).substr(0, covered));
  std::memcpy(&bytes[covered], &checksum, sizeof(checksum));
}

// A chunk is a length, a type, the data and a checksum of those two. Numbers are big-endian.
void ResealPng(std::string& bytes) {
  if (!bytes.starts_with("\x89PNG")) return;
  for (size_t chunk = 8; chunk + 12 <= bytes.size();) {
    uint32_t length = 0;
    std::memcpy(&length, &bytes[chunk], sizeof(length));
    const size_t covered = size_t{__builtin_bswap32(length)} + 4;
    if (chunk + covered + 8 > bytes.size()) return;
    const uint32_t checksum =
        __builtin_bswap32(Crc32(std::string_view(bytes).substr(chunk + 4, covered)));
    std::memcpy(&bytes[chunk + 4 + covered], &checksum, sizeof(checksum));
    chunk += covered + 8;
  }
}

constexpr std::array<Reader, 9> kReaders = {{
    {"onnx", "model.onnx", ExerciseOnnx},
    {"tflite", "model.tflite", ExerciseTflite},
    {"npy", "data.npy", ExerciseArrays},
    {"npz", "data.npz", ExerciseArrays},
    {"idx", "train-images-idx3-ubyte", ExerciseArrays},
    {"image", "image", ExerciseImage, ResealPng},
    {"labels", "labels.csv", ExerciseLabels},
    {"recipe", "recipe.toml", ExerciseRecipe},
    {"checkpoint", "run.ckpt", ExerciseCheckpoint, ResealCheckpoint},
}};

}  // namespace

std::span<const Reader> Readers() { return kReaders; }

Result<Verdict> Exercise(const Reader& reader, std::string bytes,
                         const std::filesystem::path& folder) {
  if (reader.reseal != nullptr) reader.reseal(bytes);
  const std::filesystem::path file = folder / reader.file;
  if (!(std::ofstream(file, std::ios::binary) << bytes).flush()) {
    return IoError("cannot write " + file.string());
  }
  return reader.exercise(file);
}

Result<Verdict> Refused(const Status& refusal) {
  if (refusal.code() == StatusCode::kInternal) return refusal;
  return Verdict::kRefused;
}

}  // namespace tare::fuzz
