#ifndef TARE_CALIB_PTQ_REFINE_BEAM_ROUNDING_H_
#define TARE_CALIB_PTQ_REFINE_BEAM_ROUNDING_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>

#include "sdk/arith/affine.h"

namespace tare::refine {

// Rounds each row of `weights` [rows, width] on its grid, or each weight on its own, last column
// first. Column k aims at its entry of `aims`, less the sum of error[j] * factors[j][k] over the
// later columns, and a miss costs its square times factors[k][k]. After each column the `beam`
// cheapest choices so far are kept, so a beam of 1 is GPTQ. `aims` receives the errors of the
// cheapest.
void RoundInBeam(const at::Tensor& weights, const at::Tensor& factors,
                 std::span<const AffineParams> grids, int32_t beam, const at::Tensor& aims);

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_BEAM_ROUNDING_H_
