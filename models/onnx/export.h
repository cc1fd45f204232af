#ifndef TARE_MODELS_ONNX_EXPORT_H_
#define TARE_MODELS_ONNX_EXPORT_H_

#include <cstddef>
#include <span>

#include "models/exporting/exported.h"
#include "models/graph/graph.h"

namespace tare {

// A frozen graph in ONNX's QDQ form, with the dimensions in `pinned` fixed.
Result<exporting::Exported> ExportOnnx(const Graph& frozen, const DimSizes& pinned);

// Whether ExportOnnx wrote it.
bool IsOnnxExport(std::span<const std::byte> file);

}  // namespace tare

#endif  // TARE_MODELS_ONNX_EXPORT_H_
