#ifndef TARE_MODELS_TFLITE_TYPES_H_
#define TARE_MODELS_TFLITE_TYPES_H_

#include <algorithm>
#include <array>
#include <optional>

#include "models/tflite/tflite_generated.h"
#include "sdk/arith/element_type.h"

// Between TFLite's types and Tare's own, which lacks some.
namespace tare::tflite {

// In the order of ElementType.
inline constexpr std::array kTensorTypes = {
    TensorType::INT8, TensorType::INT32, TensorType::INT64, TensorType::FLOAT32,
    TensorType::BOOL, TensorType::UINT8, TensorType::INT16};

inline std::optional<ElementType> ToElementType(TensorType type) {
  if (type == TensorType::FLOAT16 || type == TensorType::BFLOAT16 || type == TensorType::FLOAT64)
    return ElementType::kFloat32;
  const auto* found = std::ranges::find(kTensorTypes, type);
  if (found == kTensorTypes.end()) return std::nullopt;
  return static_cast<ElementType>(found - kTensorTypes.begin());
}

inline TensorType ToTensorType(ElementType type) {
  return kTensorTypes.at(static_cast<size_t>(type));
}

}  // namespace tare::tflite

#endif  // TARE_MODELS_TFLITE_TYPES_H_
