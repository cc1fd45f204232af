#ifndef TARE_MODELS_IMPORTING_REDUCTION_H_
#define TARE_MODELS_IMPORTING_REDUCTION_H_

#include <cstdint>
#include <vector>

#include "models/importing/source_node.h"
#include "sdk/base/errors.h"

namespace tare::importing {

enum class Reduction : uint8_t { kMax, kMean, kSum };

// Over `axes`, which ascend. Without any, it returns `x`.
Result<Tensor> EmitReduction(const SourceNode& node, Reduction reduction, const Tensor& x,
                             const std::vector<int32_t>& axes, bool keep_dims);

// Each entry becomes the sum of those before it along the axis, or after it, and of itself unless
// that is `exclusive`. The work grows with the square of the axis.
Result<Tensor> EmitRunningSum(const SourceNode& node, const Tensor& x, int64_t stated_axis,
                              bool exclusive, bool reverse);

// Of input 0. The result holds integers of the given type.
Result<Tensor> EmitArgMax(const SourceNode& node, int64_t stated_axis, bool keep_dims, bool last,
                          SourceType type);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_REDUCTION_H_
