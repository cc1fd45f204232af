#ifndef TARE_MODELS_IMPORTING_INDEXING_H_
#define TARE_MODELS_IMPORTING_INDEXING_H_

#include <cstdint>
#include <vector>

#include "models/importing/source_node.h"
#include "sdk/base/errors.h"

namespace tare::importing {

// All fold literals. Negative axes count from the end.

// Repeats each axis so many times.
Result<Tensor> EmitTile(const SourceNode& node, const Tensor& x, const Shape& counts);

// Broadcasts against `shape`, as in NumPy.
Result<Tensor> EmitExpand(const SourceNode& node, const Tensor& x, const Shape& shape);

// Numbers past int32 mean as much as its limits.
SliceAxis MakeSliceAxis(int64_t start, int64_t end, int64_t step = 1);

// `axes` has an entry for each axis. No step is 0.
Result<Tensor> EmitSlice(const SourceNode& node, const Tensor& x, std::vector<SliceAxis> axes);
Result<Tensor> EmitSliceAlong(const SourceNode& node, const Tensor& x, int32_t axis,
                              const SliceAxis& along);

// The part that the node's output_index asks for. Without `lengths` the parts are equally long,
// but for a shorter last one. One length may be -1, for the rest.
Result<Tensor> EmitSplit(const SourceNode& node, const Tensor& x, int64_t stated_axis,
                         Sizes lengths = {});

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_INDEXING_H_
