#ifndef TARE_MODELS_IMPORTING_CONSTANT_H_
#define TARE_MODELS_IMPORTING_CONSTANT_H_

#include <cstdint>
#include <vector>

#include "models/importing/source_node.h"
#include "sdk/base/errors.h"

namespace tare::importing {

// A literal of one axis.
Tensor ListOf(std::vector<Dim> dims);

Tensor ScalarOf(const Dim& integer);

// The product of input 0, which is a shape.
Result<Tensor> FoldProduct(const SourceNode& node, const Sizes& axes, bool keep_dims);

enum class NumberKind : uint8_t { kFloat, kInt32, kInt64, kBool, kOther };

// Only literals and indices can turn from floats to integers.
Result<Tensor> EmitCast(const SourceNode& node, const Tensor& x, NumberKind kind);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_CONSTANT_H_
