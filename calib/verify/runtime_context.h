#ifndef TARE_CALIB_VERIFY_RUNTIME_CONTEXT_H_
#define TARE_CALIB_VERIFY_RUNTIME_CONTEXT_H_

#include <cstddef>
#include <span>

#include "models/graph/shape.h"
#include "tare/tare_cc.h"

namespace tare {

// `file` must outlive the result. The memory limit is the machine's memory.
Result<Model> LoadRuntimeModel(std::span<const std::byte> file);
Result<Context> CreateContext(std::span<const std::byte> file, int threads);

Status Resize(Context& context, const DimSizes& sizes);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_RUNTIME_CONTEXT_H_
