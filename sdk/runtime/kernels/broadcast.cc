#include "sdk/runtime/kernels/broadcast.h"

#include <utility>

namespace tare::runtime::kernels {

Result<size_t> BroadcastStep::Reshape() {
  const Sizes& y = output().sizes;
  run_ = 1;
  for (size_t back = 0; back < y.size(); ++back) {
    if (y.rbegin()[back] == 1) continue;
    std::array<bool, kMostInputs> repeats{};
    for (size_t side = 0; side < inputs().size(); ++side) {
      const Sizes& x = input(side).sizes;
      repeats[side] = back >= x.size() || x.rbegin()[back] == 1;
    }
    if (run_ > 1 && repeats != repeats_) break;
    repeats_ = repeats;
    run_ *= y.rbegin()[back];
  }
  return size_t{0};
}

size_t BroadcastSource(std::span<const size_t> from, std::span<const size_t> to, size_t at) {
  size_t first = 0;
  size_t stride = 1;
  for (size_t back = 0; back < from.size(); ++back) {
    const size_t size = to.rbegin()[back];
    if (from.rbegin()[back] > 1) first += at % size * std::exchange(stride, stride * size);
    at /= size;
  }
  return first;
}

}  // namespace tare::runtime::kernels
