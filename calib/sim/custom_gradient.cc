#include "calib/sim/custom_gradient.h"

#include <torch/csrc/autograd/custom_function.h>

#include <utility>

namespace tare::sim {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Saved : torch::CustomClassHolder {
  at::Tensor result;
  BackwardPass backward;
  // The inputs that autograd knows of.
  std::vector<size_t> positions;
};

// The names of its functions are LibTorch's.
struct Given : torch::autograd::Function<Given> {
  // NOLINTNEXTLINE(readability-identifier-naming)
  static at::Tensor forward(AutogradContext* context, at::TensorList /*inputs*/,
                            const c10::intrusive_ptr<Saved>& saved) {
    context->saved_data["saved"] = c10::IValue::make_capsule(saved);
    // Keeping it would make a cycle.
    return std::exchange(saved->result, {});
  }

  // NOLINTNEXTLINE(readability-identifier-naming)
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto saved =
        c10::static_intrusive_pointer_cast<Saved>(context->saved_data["saved"].toCapsule());
    const std::vector<at::Tensor> all = saved->backward(gradients[0]);
    variable_list wanted;
    for (const size_t position : saved->positions) wanted.push_back(all[position]);
    // For the last argument of `forward`.
    wanted.emplace_back();
    return wanted;
  }
};

}  // namespace

bool NeedsGradient(const at::Tensor& tensor) {
  return at::GradMode::is_enabled() && tensor.defined() && tensor.requires_grad();
}

at::Tensor WithGradient(const at::Tensor& fresh, const std::vector<at::Tensor>& inputs,
                        BackwardPass backward) {
  const auto saved = c10::make_intrusive<Saved>();
  std::vector<at::Tensor> tracked;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!NeedsGradient(inputs[i])) continue;
    saved->positions.push_back(i);
    tracked.push_back(inputs[i]);
  }
  if (tracked.empty()) return fresh;
  saved->result = fresh;
  saved->backward = std::move(backward);
  return Given::apply(at::TensorList(tracked), saved);
}

at::Tensor StandIn(const at::Tensor& like, at::ScalarType type) {
  return like.new_empty_strided(like.sizes(), std::vector<int64_t>(like.dim()), type);
}

}  // namespace tare::sim
