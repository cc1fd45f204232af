#include "calib/ptq/channel_statistics.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/stack.h>

#include <algorithm>

#include "calib/sim/tensors.h"

namespace tare {

Status ChannelObserver::Observe(std::span<const at::Tensor> inputs) {
  const at::NoGradGuard no_gradients;
  const auto add = [&](ValueId id, const at::Tensor& tensor) {
    if (tensor.numel() == 0 || std::ranges::count(values_, id) == 0) return Status();
    // Each call is summed by itself, so that the batch size changes nothing.
    const at::Tensor rows = tensor.reshape({tensor.size(0), -1, tensor.size(-1)});
    const auto total = [](const at::Tensor& terms) { return terms.sum(1).to(at::kDouble).sum(0); };
    at::Tensor table =
        at::stack({rows.amin({0, 1}).to(at::kDouble), rows.amax({0, 1}).to(at::kDouble),
                   total(rows), total(rows.square())})
            .cpu();
    auto& [seen, count] = sums_[id];
    if (count > 0) {
      table = at::stack({table[0].minimum(seen[0]), table[1].maximum(seen[1]),
                         table[2].add(seen[2]), table[3].add(seen[3])});
    }
    seen = table;
    count += rows.size(0) * rows.size(1);
    return Status();
  };
  return model_
      .Run(inputs, ValuesOf(model_.graph().outputs), {.rounding = Rounding::kOff, .watcher = add})
      .status();
}

std::map<ValueId, ChannelStatistics> ChannelObserver::Finish() {
  std::map<ValueId, ChannelStatistics> statistics;
  for (const auto& [id, sums] : sums_) {
    const at::Tensor table =
        sim::ToTensor(model_.team().Gather(sim::ToVector<double>(sums.table))[0]).view({4, -1});
    if (!table.isfinite().all().item<bool>()) continue;
    const at::Tensor mean = table[2].div(sums.count);
    statistics[id] = {table[0], table[1], mean,
                      table[3].div(sums.count).sub(mean.square()).clamp_min(0)};
  }
  return statistics;
}

}  // namespace tare
