#ifndef TARE_CALIB_PTQ_REFINE_GPTQ_H_
#define TARE_CALIB_PTQ_REFINE_GPTQ_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>

#include "calib/ptq/refine/setting.h"

namespace tare::refine {

// GPTQ (Frantar et al., 2023), for matrix products and for convolutions without groups. A layer
// whose covariance does not fit the cache keeps its codes.
Result<Graph> RoundWithGptq(Graph graph, const Setting& setting);

// Rounds one column of `weights` after another, those with the largest inputs first, and moves the
// others so as to make up for it in the layer's result. It takes a row for each output, a grid for
// each row or block, and the covariance of the inputs in float64, all on the host. Returns the real
// numbers of the codes.
at::Tensor RoundInTurn(const at::Tensor& weights, std::span<const AffineParams> grids,
                       const at::Tensor& covariance);

// The same for weights [groups, outputs, depth] and covariances [groups, depth, depth]. It follows
// that many roundings of each row at once, and keeps the best.
at::Tensor RoundGroupsInTurn(const at::Tensor& weights, std::span<const AffineParams> grids,
                             const at::Tensor& covariances, int32_t beam = 1);

// What a method may change in each channel's grid.
enum class GridFreedom : uint8_t { kNone, kScale, kScaleAndZeroPoint };

// The same on several grids for each row, which gets the one that does least harm. The few
// weights of a depthwise filter often lie close to the levels of one. With a `curvature` of the
// results, of one group, the rows too take turns, and make up for those before.
at::Tensor RoundOnBestGrids(const at::Tensor& weights, std::span<AffineParams> grids,
                            GridFreedom freedom, const at::Tensor& covariances,
                            const at::Tensor& curvature);

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_GPTQ_H_
