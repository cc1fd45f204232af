#ifndef TARE_MODELS_ONNX_ELEMENT_TYPES_H_
#define TARE_MODELS_ONNX_ELEMENT_TYPES_H_

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <string>
#include <unordered_map>

namespace tare::importing::from_onnx {

// The TensorProto::DataType of each tensor, by name. Imported tensors cannot tell it, since they
// hold numbers of all types alike.
using ElementTypes = std::unordered_map<std::string, int64_t>;

ElementTypes FindElementTypes(const onnx::GraphProto& graph);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_ELEMENT_TYPES_H_
