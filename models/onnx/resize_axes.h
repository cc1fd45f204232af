#ifndef TARE_MODELS_ONNX_RESIZE_AXES_H_
#define TARE_MODELS_ONNX_RESIZE_AXES_H_

#include <string>
#include <vector>

#include "models/onnx/onnx_node.h"

namespace tare::importing::from_onnx {

// What a Resize makes of one axis.
struct Scaled {
  Dim size;
  // 0 if it is the ratio of the sizes.
  float scale = 0;
};

inline bool Shrinks(const Dim& size, const Scaled& target) {
  return target.scale != 0 ? target.scale < 1 : target.size.factor() < size.factor();
}

// For a coordinate_transformation_mode.
Result<ResizeAxis> SamplingOf(const std::string& mode, const Scaled& target);

// In float, for all that the resizing layers cannot do. `targets` has an entry for each axis.
Result<Tensor> ResizeEachAxis(OnnxNode& node, const std::vector<Scaled>& targets);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_RESIZE_AXES_H_
