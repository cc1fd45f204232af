#ifndef TARE_MODELS_IMPORTING_SIZES_H_
#define TARE_MODELS_IMPORTING_SIZES_H_

#include "models/importing/source_node.h"

// Tensors that depend on the sizes of named dimensions, and so are computed when the model runs.
namespace tare::importing {

// A literal of integers whose entries name dimensions becomes a value. Any other tensor stays.
Result<Tensor> EmitNamedSizes(const SourceNode& node, const Tensor& x);

// 0, 1, 2 and so on, up to `count`: a literal, if that is static. They lie along the first axis,
// before so many of size 1.
Result<Tensor> EmitCount(const SourceNode& node, const Dim& count, int32_t trailing_axes = 0);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_SIZES_H_
