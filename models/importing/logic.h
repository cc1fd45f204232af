#ifndef TARE_MODELS_IMPORTING_LOGIC_H_
#define TARE_MODELS_IMPORTING_LOGIC_H_

#include "models/importing/source_node.h"
#include "models/importing/symbol.h"

namespace tare::importing {

// All fold literals.

// `a` where the condition holds, and otherwise `b`.
Result<Tensor> EmitWhere(const SourceNode& node, const Tensor& condition, const Tensor& a,
                         const Tensor& b);

// Zeroes the last two axes below the diagonal `offset`, or else above it.
Result<Tensor> EmitTriangle(const SourceNode& node, const Tensor& x, const Tensor& offset,
                            bool keeps_upper);

// A new axis, with `on` at each index and `off` elsewhere.
Result<Tensor> EmitOneHot(const Symbol& indices, const Dim& depth, int64_t stated_axis,
                          const Symbol& on, const Symbol& off);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_LOGIC_H_
