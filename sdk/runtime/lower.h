#ifndef TARE_SDK_RUNTIME_LOWER_H_
#define TARE_SDK_RUNTIME_LOWER_H_

#include <memory>
#include <span>
#include <vector>

#include "sdk/runtime/step.h"

namespace tare::runtime {

using Steps = std::vector<std::unique_ptr<Step>>;

// The tensors that a layer reads as it runs: all its inputs but weights, biases
// and tables, which its steps take once.
std::span<const uint32_t> ActivationInputs(const Layer& layer);

// Chooses the kernels for a layer. A reshape needs none: the caller gives its
// output the memory of its input.
Result<Steps> Lower(const Layer& layer, const Wiring& wiring);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_LOWER_H_
