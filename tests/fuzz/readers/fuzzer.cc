// libFuzzer's entry points. docs/internals/fuzzing.md says how to run them.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>

#include "tests/fuzz/readers/mutate_onnx.h"
#include "tests/fuzz/readers/readers.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace tare::fuzz {
namespace {

const Reader& ChosenReader() {
  const char* name = std::getenv("TARE_FUZZ_READER");
  const auto reader = std::ranges::find(Readers(), name == nullptr ? "" : name, &Reader::name);
  if (reader != Readers().end()) return *reader;
  fmt::print(stderr, "set TARE_FUZZ_READER to the name of a folder in tests/fuzz/readers/corpus\n");
  std::_Exit(2);
}

struct ScratchFolder {
  ScratchFolder() { std::filesystem::create_directories(path); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("tare_fuzz_{}", getpid());
};

std::string_view Text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

size_t Deliver(std::string_view bytes, uint8_t* out, size_t max_size) {
  return std::ranges::copy(bytes.substr(0, max_size), out).out - out;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const ScratchFolder folder;
  const auto verdict = Exercise(ChosenReader(), std::string(Text(data, size)), folder.path);
  if (verdict.ok()) return 0;
  fmt::print(stderr, "{}\n", verdict.status().message());
  std::abort();
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned int seed) {
  Dice dice(seed);
  if (ChosenReader().name == "onnx" && !dice.OneIn(8)) {
    if (const auto mutant = MutateOnnx(Text(data, size), dice))
      return Deliver(*mutant, data, max_size);
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* donor,
                                            size_t donor_size, uint8_t* out, size_t max_size,
                                            unsigned int seed) {
  if (ChosenReader().name != "onnx") return 0;
  Dice dice(seed);
  return Deliver(GraftOnnx(Text(data, size), Text(donor, donor_size), dice).value_or(""), out,
                 max_size);
}

}  // namespace tare::fuzz
