#ifndef TARE_MODELS_IMPORTING_ELEMENTWISE_H_
#define TARE_MODELS_IMPORTING_ELEMENTWISE_H_

#include <span>

#include "models/importing/source_node.h"
#include "sdk/base/errors.h"
#include "sdk/ops/expression.h"

namespace tare::importing {

// Applies a function of one number. Folds a literal.
Result<Tensor> EmitTable(const SourceNode& node, const Expression& expression, const Tensor& x);

// Applies a function of two numbers, with broadcasting. Folds literals.
Result<Tensor> EmitBinary(const SourceNode& node, Function function, const Tensor& a,
                          const Tensor& b);
// The same for integers alone.
Result<Tensor> EmitIntegerArithmetic(const SourceNode& node, IntegerFunction function,
                                     const Tensor& a, const Tensor& b);

// EmitBinary from left to right, over one operand or more.
Result<Tensor> EmitChain(const SourceNode& node, Function function,
                         std::span<const Tensor> operands);

Result<Tensor> EmitNegation(const SourceNode& node, const Tensor& x);

// A literal keeps its name.
Result<Tensor> EmitScaled(const SourceNode& node, const Tensor& x, float factor);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_ELEMENTWISE_H_
