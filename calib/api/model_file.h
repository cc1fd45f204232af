// Opens the models and data that options name.
#ifndef TARE_CALIB_API_MODEL_FILE_H_
#define TARE_CALIB_API_MODEL_FILE_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calib/api/device.h"
#include "calib/api/options.h"
#include "calib/api/outcomes.h"
#include "calib/data/feeder.h"
#include "calib/verify/engine.h"

namespace tare {

struct ModelFile {
  ModelSource source;
  // Frozen for a .tare file, and otherwise float and optimized. The preprocessing
  // options have been applied to its inputs.
  Graph graph;
  // Empty unless it is a .tare file.
  std::vector<std::byte> tare;
  // "tare", "onnx" or "tflite"
  std::string_view format = "tare";
  // With the weights that are stored beside it.
  int64_t size = 0;

  bool is_tare() const { return !tare.empty(); }
  std::string name() const { return source.path.string(); }
  DimSizes dimensions() const { return {source.dimensions.begin(), source.dimensions.end()}; }
};

Result<ModelFile> OpenModel(const ModelSource& source);
// Each refuses the other kind.
Result<ModelFile> OpenFloatModel(const ModelSource& source);
Result<ModelFile> OpenTareModel(const ModelSource& source);

// Notes the choices that the reader made for the user. Of `options`, the rest follows from the
// model and the data.
Result<Feeder> OpenData(const ModelFile& model, const DataSource& data, DataOptions options,
                        c10::Device device = c10::kCPU);

struct OpenedEngine {
  std::unique_ptr<Engine> engine;
  std::string_view name;
  ChosenDevice device;

  Placement placement() const { return {std::string(name), std::string(device.name())}; }
};

// The engine that was asked for, or else the model's usual one. `model` must outlive it.
Result<OpenedEngine> OpenEngine(const ModelFile& model, std::optional<EngineKind> asked,
                                const CallOptions& call);

}  // namespace tare

#endif  // TARE_CALIB_API_MODEL_FILE_H_
