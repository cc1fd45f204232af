#include "calib/ptq/channel_statistics.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/stack.h>

#include <algorithm>

#include "calib/ptq/channel_moments.h"
#include "calib/sim/tensors.h"

namespace tare {

Status ChannelObserver::Observe(std::span<const at::Tensor> inputs) {
  const at::NoGradGuard no_gradients;
  const auto add = [&](ValueId id, const at::Tensor& tensor) {
    if (tensor.numel() == 0 || std::ranges::count(values_, id) == 0) return Status();
    const at::Tensor calls = ChannelMoments(tensor).cpu().transpose(0, 1);
    at::Tensor table =
        at::stack({calls[0].amin(0), calls[1].amax(0), calls[2].sum(0), calls[3].sum(0)});
    auto& [seen, count] = sums_[id];
    if (count > 0) {
      table = at::stack({table[0].minimum(seen[0]), table[1].maximum(seen[1]),
                         table[2].add(seen[2]), table[3].add(seen[3])});
    }
    seen = table;
    count += tensor.numel() / tensor.size(-1);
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
        sim::ToTensor(model_.workers().Gather(sim::ToVector<double>(sums.table))[0]).view({4, -1});
    if (!table.isfinite().all().item<bool>()) continue;
    const at::Tensor mean = table[2].div(sums.count);
    statistics[id] = {table[0], table[1], mean,
                      table[3].div(sums.count).sub(mean.square()).clamp_min(0)};
  }
  return statistics;
}

}  // namespace tare
