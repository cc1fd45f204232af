#ifndef TARE_MODELS_IMPORTING_REDUCTION_H_
#define TARE_MODELS_IMPORTING_REDUCTION_H_

#include <cstdint>
#include <vector>

#include "models/importing/source_node.h"
#include "sdk/base/errors.h"

namespace tare::importing {

enum class Statistic : uint8_t { kMax, kMean, kMin, kProduct, kSum };

// Over `axes`, which ascend. Without any, it returns `x`.
Result<Tensor> EmitReduction(const SourceNode& node, Statistic statistic, const Tensor& x,
                             const std::vector<int32_t>& axes, bool keep_dims);

// Each entry becomes the sum of those before it along the axis, or after it, and of itself unless
// that is `exclusive`.
Result<Tensor> EmitScan(const SourceNode& node, const Tensor& x, int64_t stated_axis,
                        bool exclusive, bool reverse);

// Of input 0. `extreme` is kMax or kMin.
Result<Tensor> EmitArgExtreme(const SourceNode& node, Statistic extreme, int64_t stated_axis,
                              bool keep_dims, bool last);

// Over the last axis.
Result<Tensor> EmitLogSoftmax(SourceNode node, const Tensor& x);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_REDUCTION_H_
