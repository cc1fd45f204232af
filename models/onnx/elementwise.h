#ifndef TARE_MODELS_ONNX_ELEMENTWISE_H_
#define TARE_MODELS_ONNX_ELEMENTWISE_H_

#include "models/graph/expression.h"
#include "models/onnx/source_node.h"
#include "sdk/base/errors.h"

namespace tare::onnx_import {

// Applies a function of one number. Folds a literal.
Result<Tensor> EmitTable(const SourceNode& node, const Expression& expression, const Tensor& x);

// Applies a function of two numbers, with broadcasting. Folds literals.
Result<Tensor> EmitBinary(const SourceNode& node, Function function, const Tensor& a,
                          const Tensor& b);

}  // namespace tare::onnx_import

#endif  // TARE_MODELS_ONNX_ELEMENTWISE_H_
