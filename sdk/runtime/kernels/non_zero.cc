#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

class NonZeroStep : public Step {
 public:
  using Step::Step;

  Status Run() override {
    const std::span entries(input().as<const uint8_t>(), input().count());
    const Sizes& sizes = input().sizes;
    count_ = entries.size() - std::ranges::count(entries, 0);
    auto* column = output().as<int64_t>();
    for (size_t at = 0; at < entries.size(); ++at) {
      if (entries[at] == 0) continue;
      size_t rest = at;
      for (size_t axis = sizes.size(); axis-- > 0; rest /= sizes[axis])
        column[axis * count_] = static_cast<int64_t>(rest % sizes[axis]);
      ++column;
    }
    return {};
  }

  size_t count() const override { return count_; }

 private:
  size_t count_ = 0;
};

}  // namespace

StepOr MakeStep(const schema::NonZero& /*op*/, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<NonZeroStep>(std::move(wiring));
}

}  // namespace tare::runtime::kernels
