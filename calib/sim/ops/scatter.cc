#include <ATen/ops/arange.h>
#include <ATen/ops/where.h>

#include <array>
#include <vector>

#include "calib/sim/gpu/transfer.h"
#include "calib/sim/ops/ops.h"
#include "calib/sim/tensors.h"
#include "sdk/arith/float_function.h"

namespace tare::sim {

at::Tensor Float(const Scatter& op, const Call& call) {
  const at::Tensor& data = call.inputs[1];
  if (call.inputs[0].numel() == 0) return data;
  const int64_t samples = data.size(0);
  const int64_t count = samples * data.size(1);
  const at::Tensor own = ToRows(call.inputs[0], data.size(1)).view({samples, -1});
  const at::Tensor rows =
      own.add(at::arange(samples, own.options()).mul_(data.size(1)).unsqueeze(1)).flatten();
  const at::Tensor old = data.reshape({count, -1});
  const at::Tensor updates = call.inputs[2].reshape({rows.size(0), -1});
  at::Tensor result;
  if (op.function == ScatterFunction::kReplace) {
    // Of several updates to one row, LibTorch would take any.
    const at::Tensor last =
        rows.new_full({count}, -1)
            .scatter_reduce_(0, rows, at::arange(rows.size(0), rows.options()), "amax");
    result = at::where(last.ge(0).unsqueeze(1), IndexSelect(updates, 0, last.clamp_min(0)), old);
  } else if (op.function == ScatterFunction::kAdd && !data.is_cpu()) {
    // Unlike scatter_reduce, it adds in the same order on every run.
    result = old.index_put({rows}, updates, /*accumulate=*/true);
  } else {
    // In the order of ScatterFunction.
    constexpr std::array kReductions = {"", "sum", "prod", "amin", "amax"};
    // A GPU would multiply in another order on each run.
    const at::Device where = op.function == ScatterFunction::kMultiply ? at::kCPU : data.device();
    result =
        old.to(where)
            .scatter_reduce(0, rows.to(where).unsqueeze(1).expand_as(updates), updates.to(where),
                            kReductions.at(static_cast<size_t>(op.function)))
            .to(data.device());
  }
  return result.view(call.output_sizes);
}

// LibTorch promises no order for the updates of one row.
at::Tensor InOrder(const Scatter& op, const Call& call) {
  if (op.function == ScatterFunction::kReplace || call.inputs[0].numel() == 0)
    return Float(op, call);
  // In the order of ScatterFunction.
  constexpr std::array kFunctions = {Function::kInput, Function::kAdd, Function::kMultiply,
                                     Function::kMin, Function::kMax};
  const at::Tensor& data = call.inputs[1];
  const std::vector<int64_t> rows = ToVector<int64_t>(ToRows(call.inputs[0], data.size(1)));
  const std::vector<float> updates = ToVector<float>(call.inputs[2]);
  std::vector<float> results = ToVector<float>(data);
  const size_t length = updates.size() / rows.size();
  const size_t per_sample = rows.size() / data.size(0);
  VisitFunction(kFunctions.at(static_cast<size_t>(op.function)), [&]<Function kFunction>() {
    for (size_t i = 0; i < updates.size(); ++i) {
      const size_t row = i / length / per_sample * data.size(1) + rows[i / length];
      float& result = results[row * length + i % length];
      result = InFloat<kFunction>(result, updates[i]);
    }
  });
  return gpu::Upload(ToTensor(results).view(call.output_sizes), data.device());
}

}  // namespace tare::sim
