#include <algorithm>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "sdk/arith/integer.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

// Each entry of the output is the one before it plus one of the input.
class ScanStep : public Step {
 public:
  ScanStep(Wiring wiring, const schema::Scan& op) : Step(std::move(wiring)), op_(op) {}

  Status Run() override {
    constexpr size_t kElementsPerTile = 16384;
    const std::span sizes = std::span(input().sizes).subspan(op_.axis());
    const size_t length = Product(sizes);
    ParallelFor(input().count() / length, kElementsPerTile / length + 1,
                [&](size_t first, size_t count) {
                  VisitStorage(input().type, [&]<typename T>(T /*zero*/) {
                    for (size_t at = first * length; at < (first + count) * length; at += length) {
                      Sum(input().as<T>() + at, sizes[0], length / sizes[0], output().as<T>() + at);
                    }
                  });
                });
    return {};
  }

 private:
  template <typename T>
  T Add(T a, T b) const {
    if constexpr (std::is_integral_v<T>)
      return static_cast<T>(Wrap(Compute(IntegerFunction::kAdd, a, b), output().type));
    return static_cast<T>(a + b);
  }

  // Over `count` entries of `width` elements each.
  template <typename T>
  void Sum(const T* x, size_t count, size_t width, T* y) const {
    const auto entry = [&, reverse = op_.reverse()](size_t i) {
      return (reverse ? count - 1 - i : i) * width;
    };
    const size_t lag = op_.exclusive() ? 1 : 0;
    for (size_t j = entry(0); j < entry(0) + width; ++j) y[j] = Add(T(), lag > 0 ? T() : x[j]);
    for (size_t i = 1; i < count; ++i) {
      const T* before = y + entry(i - 1);
      std::transform(before, before + width, x + entry(i - lag), y + entry(i),
                     [this](T a, T b) { return Add(a, b); });
    }
  }

  const schema::Scan& op_;
};

}  // namespace

StepOr MakeStep(const schema::Scan& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<ScanStep>(std::move(wiring), op);
}

}  // namespace tare::runtime::kernels
