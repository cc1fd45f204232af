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

// Folds a literal, and emits nothing if the type stays.
Result<Tensor> EmitCast(const SourceNode& node, const Tensor& x, ElementType type);

// The error for a cast of `x` to a type that Tare lacks.
Status UnsupportedCast(const Tensor& x);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_CONSTANT_H_
