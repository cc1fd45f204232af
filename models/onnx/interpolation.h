#ifndef TARE_MODELS_ONNX_INTERPOLATION_H_
#define TARE_MODELS_ONNX_INTERPOLATION_H_

#include "sdk/ops/expression.h"

namespace tare::importing::from_onnx {

// The weight of a sample, as a function of its distance.

inline Expression LinearWeight() {
  return Apply(Function::kMax, 1.0f - Apply(Function::kAbs, Expression()), 0.0f);
}

// Keys' kernel. Each of its two pieces is 0 where the other starts or ends.
inline Expression CubicWeight(float a) {
  const Expression distance = Apply(Function::kAbs, Expression());
  const Expression near = Apply(Function::kMin, distance, 1.0f);
  const Expression far = Clamp(distance, {1, 2});
  return ((near - 1.0f) * (((((a + 2) * near) - 1.0f) * near) - 1.0f)) +
         (a * (far - 1.0f) * (far - 2.0f) * (far - 2.0f));
}

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_INTERPOLATION_H_
