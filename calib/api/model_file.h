#ifndef TARE_CALIB_API_MODEL_FILE_H_
#define TARE_CALIB_API_MODEL_FILE_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "calib/api/device.h"
#include "calib/cli/options.h"
#include "calib/verify/engine.h"
#include "calib/data/feeder.h"
#include "models/graph/graph.h"

// Opens what a command line names.
namespace tare::cli {

struct ModelFile {
  // Frozen for a .tare file, and otherwise float and optimized. The preprocessing
  // flags have been applied to its inputs.
  Graph graph;
  // Empty unless it is a .tare file.
  std::vector<std::byte> tare;
  // "tare", "onnx" or "tflite"
  std::string_view format = "tare";
  // With the weights that are stored beside it.
  int64_t size = 0;

  bool is_tare() const { return !tare.empty(); }
};

Result<ModelFile> OpenModel(const Options& options);
// Refuses a float model.
Result<ModelFile> OpenTareModel(const Options& options);

// Prints the choices that the reader made for the user.
Result<Feeder> OpenData(const ModelFile& model, const std::filesystem::path& path,
                        DataOptions::Split split, const Options& options);

struct OpenedEngine {
  std::unique_ptr<Engine> engine;
  std::string_view name;
  ChosenDevice device;
};

// The engine that was asked for, or else the model's usual one. `model` must outlive it.
Result<OpenedEngine> OpenEngine(const ModelFile& model, const Options& options);

}  // namespace tare::cli

#endif  // TARE_CALIB_API_MODEL_FILE_H_
