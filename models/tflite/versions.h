#ifndef TARE_MODELS_TFLITE_VERSIONS_H_
#define TARE_MODELS_TFLITE_VERSIONS_H_

#include <cstdint>
#include <vector>

#include "models/tflite/model_writer.h"

namespace tare::exporting::to_tflite {

// The first version of the operator that has all that this use of it needs. A runtime or an NPU's
// converter goes by it to refuse what it would compute wrongly.
int32_t VersionOf(Code code, const std::vector<Tensor>& inputs, const Form& output,
                  const tflite::BuiltinOptionsUnion& options);

}  // namespace tare::exporting::to_tflite

#endif  // TARE_MODELS_TFLITE_VERSIONS_H_
