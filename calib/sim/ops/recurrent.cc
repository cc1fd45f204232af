#include <ATen/Context.h>
#include <ATen/ops/stack.h>

#include <vector>

#include "calib/sim/ops/in_order.h"
#include "calib/sim/ops/ops.h"

namespace tare::sim {
namespace {

struct CellFunctions {
  at::Tensor (*multiply)(const at::Tensor& state, const at::Tensor& weights);
  at::Tensor (*sigmoid)(const at::Tensor&);
  at::Tensor (*tanh)(const at::Tensor&);
};

at::Tensor Recur(const Recurrent& op, const Call& call, const CellFunctions& functions) {
  const auto [multiply, sigmoid, tanh] = functions;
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
    const at::Tensor products = multiply(state, weights).add(bias);
    const std::vector<at::Tensor> gates = inputs[step].add(products).split(units, -1);
    if (op.cell == Cell::kTanh) {
      state = tanh(gates[0]);
    } else if (op.cell == Cell::kLstm) {
      memory = sigmoid(gates[2]).mul(memory).add(sigmoid(gates[0]).mul(tanh(gates[3])));
      state = sigmoid(gates[1]).mul(tanh(memory));
    } else {
      const at::Tensor reset = sigmoid(gates[1]);
      const at::Tensor recalled =
          op.cell == Cell::kGru
              ? reset.mul(hidden_gate(products))
              : multiply(reset.mul(state), hidden_gate(weights)).add(hidden_gate(bias));
      const at::Tensor update = sigmoid(gates[0]);
      state = update.neg()
                  .add(1)
                  .mul(tanh(hidden_gate(inputs[step]).add(recalled)))
                  .add(update.mul(state));
    }
    outputs[step] = state;
  }
  if (op.cell == Cell::kLstm) outputs.push_back(memory);
  return at::stack(outputs, 1);
}

}  // namespace

at::Tensor Float(const Recurrent& op, const Call& call) {
  const at::NoTF32Guard full_precision;
  return Recur(
      op, call,
      {[](const at::Tensor& state, const at::Tensor& weights) { return state.matmul(weights); },
       [](const at::Tensor& x) { return x.sigmoid(); },
       [](const at::Tensor& x) { return x.tanh(); }});
}

at::Tensor InOrder(const Recurrent& op, const Call& call) {
  const auto multiply = [](const at::Tensor& state, const at::Tensor& weights) {
    if (weights.dim() == 3) return ProductInOrder(state, weights);
    return ProductInOrder(state.reshape({1, -1, state.size(-1)}), weights.unsqueeze(0))
        .view({state.size(0), state.size(1), -1});
  };
  return Recur(op, call,
               {multiply, [](const at::Tensor& x) { return FunctionOf(Function::kSigmoid, x); },
                [](const at::Tensor& x) { return FunctionOf(Function::kTanh, x); }});
}

}  // namespace tare::sim
