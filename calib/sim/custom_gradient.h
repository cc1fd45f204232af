#ifndef TARE_CALIB_SIM_CUSTOM_GRADIENT_H_
#define TARE_CALIB_SIM_CUSTOM_GRADIENT_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

namespace tare::sim {

// Whether autograd is recording, and would record what is done with this tensor.
bool NeedsGradient(const at::Tensor& tensor);

// From the gradient of a result to those of its inputs, in their order.
using BackwardPass = std::function<std::vector<at::Tensor>(const at::Tensor&)>;

// Makes `fresh`, which nothing else refers to, a function of `inputs` for autograd.
// An input may be undefined.
at::Tensor WithGradient(const at::Tensor& fresh, const std::vector<at::Tensor>& inputs,
                        BackwardPass backward);

// loss.backward(), on the calling thread. With `keeps_graph`, another loss of the same run may
// follow.
void Differentiate(const at::Tensor& loss, bool keeps_graph = false);

// A tensor of the same sizes and device, whose elements take no memory and mean nothing. Autograd
// converts its gradient to its type.
at::Tensor StandIn(const at::Tensor& like, at::ScalarType type = at::kFloat);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_CUSTOM_GRADIENT_H_
