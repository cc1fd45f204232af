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

// Reshapes to sizes that no tensor has had as a whole axis, and that the runtime so cannot know.
Result<Tensor> EmitRegathered(const SourceNode& node, const Tensor& x, const Shape& shape);

// `count`, which holds integers. A run fails if an entry is above `bound`.
Result<Tensor> EmitBounded(const SourceNode& node, const Tensor& count, int64_t bound);

// Any tensor as a value, as an output must be: the number of detections, say, or their anchors.
Result<Tensor> EmitAsValue(const SourceNode& node, const Tensor& x);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_SIZES_H_
