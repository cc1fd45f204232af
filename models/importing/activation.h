#ifndef TARE_MODELS_IMPORTING_ACTIVATION_H_
#define TARE_MODELS_IMPORTING_ACTIVATION_H_

#include "models/importing/source_node.h"
#include "sdk/base/errors.h"
#include "sdk/ops/expression.h"

namespace tare::importing {

// The activations that several formats have.
namespace formulas {

Expression Arctangent();
Expression Elu(float alpha);
Expression Gelu(bool by_tanh);
Expression HardSwish();
Expression LeakyRelu(float slope);
// log(1 + x), also where the sum would round x away.
Expression Log1p();
// min(x, 0)
Expression Negative();
Expression Relu();

}  // namespace formulas

// Of input 0, with the slopes in input 1.
Result<Tensor> EmitPRelu(const SourceNode& node);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_ACTIVATION_H_
