#include <cmath>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

template <typename T>
int64_t PositionOfLargest(const T* entries, size_t count, size_t stride, bool last) {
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
  return static_cast<int64_t>(best);
}

class ArgMaxStep : public Step {
 public:
  ArgMaxStep(Wiring wiring, const schema::ArgMax& op)
      : Step(std::move(wiring)), axis_(op.axis()), last_(op.last()) {}

  Status Run() override {
    constexpr size_t kElementsPerTile = 16384;
    const size_t count = input().sizes[axis_];
    const size_t stride = Product(std::span(input().sizes).subspan(axis_ + 1));
    ParallelFor(output().count(), kElementsPerTile / count + 1, [&](size_t first, size_t length) {
      VisitStorage(input().type, [&]<typename T>(T /*zero*/) {
        for (size_t at = first; at < first + length; ++at) {
          const T* entries = input().as<T>() + at / stride * stride * count + at % stride;
          output().as<int64_t>()[at] = PositionOfLargest(entries, count, stride, last_);
        }
      });
    });
    return {};
  }

 private:
  size_t axis_;
  bool last_;
};

}  // namespace

StepOr MakeStep(const schema::ArgMax& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<ArgMaxStep>(std::move(wiring), op);
}

}  // namespace tare::runtime::kernels
