#ifndef TARE_MODELS_LOAD_LOAD_H_
#define TARE_MODELS_LOAD_LOAD_H_

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "models/graph/graph.h"
#include "models/importing/options.h"
#include "sdk/base/errors.h"

namespace tare {

struct FloatFile {
  // Optimized.
  Graph graph;
  // "onnx" or "tflite"
  std::string_view format;
  // With the weights that are stored beside it.
  int64_t bytes = 0;
};

// A file is TFLite if its contents or its extension say so, and otherwise ONNX. Errors name the
// file.
Result<FloatFile> LoadFloatFile(const std::filesystem::path& path,
                                const importing::Options& options);

// Says what the file is instead, if it is of a kind that people mistake for a model.
Status ExplainRefusedModel(const std::filesystem::path& path, const Status& refusal);

}  // namespace tare

#endif  // TARE_MODELS_LOAD_LOAD_H_
