#ifndef TARE_CALIB_PTQ_REFINE_SHIFTED_COPIES_H_
#define TARE_CALIB_PTQ_REFINE_SHIFTED_COPIES_H_

#include <ATen/core/Tensor.h>

#include <optional>
#include <random>

#include "models/graph/graph.h"

namespace tare::refine {

// A call of a model whose only input is an image, moved at random by up to an eighth of its shorter
// side. Empty for any other model. It is never flipped, which would not suit text or sound.
std::optional<at::Tensor> ShiftedCopy(const Graph& graph, const at::Tensor& call,
                                      std::mt19937_64& random);

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_SHIFTED_COPIES_H_
