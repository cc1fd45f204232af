#include <ATen/Context.h>
#include <ATen/ops/stack.h>

#include <vector>

#include "calib/sim/ops/ops.h"

namespace tare::sim {

at::Tensor Float(const Recurrent& op, const Call& call) {
  const at::NoTF32Guard full_precision;
  const int64_t units = call.inputs[1].size(3);
  // Constant weights are the same for every sample, and one large product is faster than many.
  const at::Tensor& given = call.inputs[2];
  const at::Tensor all = given.stride(0) == 0 && !given.requires_grad() ? given[0] : given;
  const at::Tensor weights = all.narrow(-2, 0, units);
  const at::Tensor bias = all.narrow(-2, units, 1);
  const auto hidden_gate = [&](const at::Tensor& tensor) {
    return tensor.narrow(-1, 2 * units, units);
  };

  const std::vector<at::Tensor> inputs = call.inputs[0].unbind(1);
  std::vector<at::Tensor> outputs(inputs.size());
  at::Tensor state = call.inputs[1].select(1, 0);
  at::Tensor memory = call.inputs[1].select(1, -1);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t step = op.reverse ? inputs.size() - 1 - i : i;
    const at::Tensor products = state.matmul(weights).add(bias);
    const std::vector<at::Tensor> gates = inputs[step].add(products).split(units, -1);
    if (op.cell == Cell::kTanh) {
      state = gates[0].tanh();
    } else if (op.cell == Cell::kLstm) {
      memory = gates[2].sigmoid().mul(memory).addcmul(gates[0].sigmoid(), gates[3].tanh());
      state = gates[1].sigmoid().mul(memory.tanh());
    } else {
      const at::Tensor reset = gates[1].sigmoid();
      const at::Tensor recalled =
          op.cell == Cell::kGru
              ? reset.mul(hidden_gate(products))
              : reset.mul(state).matmul(hidden_gate(weights)).add(hidden_gate(bias));
      state = hidden_gate(inputs[step]).add(recalled).tanh().lerp(state, gates[0].sigmoid());
    }
    outputs[step] = state;
  }
  if (op.cell == Cell::kLstm) outputs.push_back(memory);
  return at::stack(outputs, 1);
}

}  // namespace tare::sim
