#ifndef TARE_SDK_FORMAT_VERIFY_LAYER_H_
#define TARE_SDK_FORMAT_VERIFY_LAYER_H_

#include "sdk/base/errors.h"
#include "sdk/format/reader.h"

namespace tare::format {

// Whether this is an int8 tensor with one scale, or a float one with at most one.
bool IsActivation(const schema::Tensor& tensor);

// Checks all that does not depend on tensors: that this version of Tare has the operator, and that
// its attributes are valid.
Status VerifyOperator(const Layer& layer);

// Checks the operands, except the activations' shapes: types, quantization, and the limits of
// sdk/arith/limits.h. The operator and the tensors must be valid.
Status VerifyOperands(const Layer& layer);

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_VERIFY_LAYER_H_
