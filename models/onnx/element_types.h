#ifndef TARE_MODELS_ONNX_ELEMENT_TYPES_H_
#define TARE_MODELS_ONNX_ELEMENT_TYPES_H_

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "sdk/arith/element_type.h"

namespace tare::importing::from_onnx {

// The TensorProto::DataType of each tensor, by name.
using ElementTypes = std::unordered_map<std::string, int64_t>;

// `types` holds those of the tensors that it captures.
ElementTypes FindElementTypes(const onnx::GraphProto& graph, ElementTypes types = {});

bool IsHalfPrecision(int64_t data_type);

// Between a TensorProto::DataType and Tare's own, which it may lack.
std::optional<ElementType> ToElementType(int64_t data_type);
int64_t ToDataType(ElementType type);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_ELEMENT_TYPES_H_
