#ifndef TARE_MODELS_IMPORTING_WEIGHTED_H_
#define TARE_MODELS_IMPORTING_WEIGHTED_H_

#include "models/importing/source_node.h"
#include "sdk/base/errors.h"

namespace tare::importing {

// For weights whose first axis is the output channel.
Tensor ZeroBias(const SourceNode& node, const Tensor& weights);

// Leaves a vector as it is.
Result<Tensor> SwapLastAxes(const SourceNode& node, const Tensor& x);

// NumPy's matmul. One constant matrix becomes weights.
Result<Tensor> EmitMatMul(const SourceNode& node, const Tensor& a, const Tensor& b);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_WEIGHTED_H_
