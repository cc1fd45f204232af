#ifndef TARE_MODELS_IMPORTING_GATHER_H_
#define TARE_MODELS_IMPORTING_GATHER_H_

#include <cstdint>

#include "models/importing/source_node.h"

// Taking entries by index. All fold literals. Negative axes and indices count from the end.
namespace tare::importing {

// The entries of `x` that `indices` name along an axis, in place of that axis.
Result<Tensor> EmitGather(const SourceNode& node, const Tensor& x, const Tensor& indices,
                          int64_t stated_axis);

// One entry for each index, which replaces its own coordinate along the axis.
Result<Tensor> EmitGatherElements(const SourceNode& node, const Tensor& x, const Tensor& indices,
                                  int64_t stated_axis);

// The last axis of `indices` holds coordinates for the first axes of `x`, after those that the two
// share.
Result<Tensor> EmitGatherNd(const SourceNode& node, const Tensor& x, const Tensor& indices,
                            int64_t shared_axes);

// A tensor with its first axes as one, and positions along that.
struct Rows {
  Tensor rows;
  Tensor positions;
};

// What those two would take.
Result<Rows> FindElements(const SourceNode& node, const Tensor& x, const Tensor& indices,
                          int64_t stated_axis);
Result<Rows> FindSlices(const SourceNode& node, const Tensor& x, const Tensor& indices,
                        int64_t shared_axes);

// Combines those rows with `updates`, and gives the tensor its `shape` again.
Result<Tensor> EmitScatter(const SourceNode& node, ScatterFunction function, const Shape& shape,
                           const Result<Rows>& found, const Tensor& updates);

// A slice with a step of 1, whose ends may name dimensions. Those must lie inside the axis, unless
// the end depends on the data.
Result<Tensor> EmitSliceBetween(const SourceNode& node, const Tensor& x, int32_t axis, Dim start,
                                Dim end);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_GATHER_H_
