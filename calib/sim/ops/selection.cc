#include <algorithm>
#include <numeric>
#include <vector>

#include "calib/sim/gpu/transfer.h"
#include "calib/sim/ops/ops.h"
#include "calib/sim/tensors.h"
#include "sdk/arith/box.h"

namespace tare::sim {

at::Tensor Float(const TopK& op, const Call& call) {
  const at::Tensor& x = call.inputs[0];
  const int64_t axis = op.axis + 1;
  // LibTorch's topk leaves the order of equal entries open.
  const at::Tensor positions =
      x.detach().argsort(/*stable=*/true, axis, op.largest).narrow(axis, 0, op.count);
  call.more_outputs->push_back(positions);
  return x.gather(axis, positions);
}

at::Tensor Float(const NonZero& /*op*/, const Call& call) {
  const at::Tensor& x = call.inputs[0];
  return gpu::Upload(x.cpu()[0].nonzero().t().unsqueeze(0).contiguous(), x.device());
}

at::Tensor Float(const NonMaxSuppression& op, const Call& call) {
  const std::vector<float> boxes = ToVector<float>(call.inputs[0]);
  const std::vector<float> scores = ToVector<float>(call.inputs[1]);
  const int64_t classes = call.inputs[1].size(2);
  const int64_t count = call.inputs[1].size(3);
  std::vector<int64_t> rows;
  for (int64_t line = 0; line * count < std::ssize(scores); ++line) {
    const int64_t image = line / classes;
    const auto score_of = [&](int64_t box) { return scores[line * count + box]; };
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](int64_t box) { return !(score_of(box) > op.score_threshold); });
    std::ranges::stable_sort(order, std::ranges::greater(), score_of);
    std::vector<Box> kept;
    for (const int64_t index : order) {
      if (std::ssize(kept) == op.most_per_class) break;
      const Box box = Box::Of(&boxes[(image * count + index) * 4], op.centered);
      if (std::ranges::any_of(
              kept, [&](const Box& other) { return Overlap(other, box, op.iou_threshold); }))
        continue;
      kept.push_back(box);
      rows.insert(rows.end(), {image, line % classes, index});
    }
  }
  return gpu::Upload(ToTensor(rows).view({1, std::ssize(rows) / 3, 3}), call.inputs[0].device());
}

}  // namespace tare::sim
