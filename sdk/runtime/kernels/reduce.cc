#include <cmath>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

template <typename T>
float PositionOfLargest(const T* entries, size_t count, size_t stride, bool last) {
  size_t best = 0;
  T largest = entries[0];
  for (size_t i = 1; i < count; ++i) {
    const T entry = entries[i * stride];
    // As in NumPy, NaN is the largest.
    const bool is_nan = std::is_floating_point_v<T> && std::isnan(entry);
    if (is_nan ? last || !std::isnan(largest) : entry > largest || (last && entry == largest)) {
      largest = entry;
      best = i;
    }
  }
  return static_cast<float>(best);
}

float MeanInOrder(const float* entries, size_t count, size_t stride) {
  float sum = 0;
  for (size_t i = 0; i < count; ++i) sum += entries[i * stride];
  return sum / static_cast<float>(count);
}

// Makes one float of the entries along an axis: their mean, unless it has an ArgMax.
class ReduceStep : public Step {
 public:
  ReduceStep(Wiring wiring, size_t axis, const schema::ArgMax* arg_max)
      : Step(std::move(wiring)), axis_(axis), arg_max_(arg_max) {}

  Status Run() override {
    constexpr size_t kElementsPerTile = 16384;
    const size_t count = input().sizes[axis_];
    const size_t stride = Product(std::span(input().sizes).subspan(axis_ + 1));
    ParallelFor(output().count(), kElementsPerTile / count + 1, [&](size_t first, size_t length) {
      for (size_t at = first; at < first + length; ++at) {
        output().floats()[at] = Reduce(at / stride * stride * count + at % stride, count, stride);
      }
    });
    return {};
  }

 private:
  float Reduce(size_t first, size_t count, size_t stride) const {
    if (arg_max_ == nullptr) return MeanInOrder(input().floats() + first, count, stride);
    return input().is_float
               ? PositionOfLargest(input().floats() + first, count, stride, arg_max_->last())
               : PositionOfLargest(input().codes() + first, count, stride, arg_max_->last());
  }

  size_t axis_;
  const schema::ArgMax* arg_max_;
};

}  // namespace

StepOr MakeStep(const schema::ArgMax& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<ReduceStep>(std::move(wiring), op.axis(), &op);
}

StepOr MakeStep(const schema::Mean& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<ReduceStep>(std::move(wiring), op.axes()->Get(0), nullptr);
}

}  // namespace tare::runtime::kernels
