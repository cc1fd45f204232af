#ifndef TARE_MODELS_IMPORTING_COMPUTE_H_
#define TARE_MODELS_IMPORTING_COMPUTE_H_

#include <span>
#include <vector>

#include "models/importing/source_node.h"

namespace tare::importing {

// The outputs of any operator whose operands are all fixed, as literals. The runtime computes them,
// so a folded layer gives what the layer itself would.
Result<std::vector<Tensor>> ComputeConstants(const SourceNode& node, const Op& op,
                                             std::span<const Tensor> operands);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_COMPUTE_H_
