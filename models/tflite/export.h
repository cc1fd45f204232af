#ifndef TARE_MODELS_TFLITE_EXPORT_H_
#define TARE_MODELS_TFLITE_EXPORT_H_

#include <cstddef>
#include <span>

#include "models/exporting/exported.h"
#include "models/graph/graph.h"

namespace tare {

// A frozen graph as an int8 TFLite file. Each named dimension is fixed, at its size in `pinned` or
// else at its default one, but for a batch that the file can leave open.
Result<exporting::Exported> ExportTflite(const Graph& frozen, const DimSizes& pinned);

// Whether ExportTflite wrote it.
bool IsTfliteExport(std::span<const std::byte> file);

}  // namespace tare

#endif  // TARE_MODELS_TFLITE_EXPORT_H_
