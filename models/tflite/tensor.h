#ifndef TARE_MODELS_TFLITE_TENSOR_H_
#define TARE_MODELS_TFLITE_TENSOR_H_

#include "models/graph/graph.h"
#include "models/importing/literal.h"
#include "models/tflite/model_file.h"
#include "sdk/arith/affine.h"
#include "sdk/base/errors.h"

namespace tare::importing::from_tflite {

// Whether it holds integer codes that stand for real numbers.
bool IsQuantized(const tflite::Tensor& tensor);

// A constant's elements. Quantized ones become the floats that they stand for.
Result<Literal> ReadTensor(const ModelFile& file, const tflite::Tensor& tensor);

// An axis of unknown size has the size 0.
Result<Shape> ReadInputShape(const tflite::Tensor& tensor);

// Of a computed tensor that IsQuantized.
Result<AffineParams> ReadGrid(const tflite::Tensor& tensor);

}  // namespace tare::importing::from_tflite

#endif  // TARE_MODELS_TFLITE_TENSOR_H_
