#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/kernels/table.h"
#include "sdk/runtime/real_values.h"

namespace tare::runtime::kernels {
namespace {

constexpr size_t kTile = 32768;

class LookupStep : public Step {
 public:
  LookupStep(Wiring wiring, std::span<const int8_t> results)
      : Step(std::move(wiring)), table_(results) {}

  Status Run() override {
    ParallelFor(output().count(), kTile, [this](size_t first, size_t count) {
      table_.Map(input().codes() + first, count, output().codes() + first);
    });
    return {};
  }

 private:
  Table table_;
};

// Not XNNPACK's, where NaN gives another code on ARMv8.
class ConvertStep : public Step {
 public:
  using Step::Step;

  Status Run() override {
    ParallelFor(output().count(), kTile, [this](size_t first, size_t count) {
      input().is_float() ? WriteReal({input().floats() + first, count}, output(), first)
                         : ReadReal(input(), {output().floats() + first, count}, first);
    });
    return {};
  }
};

}  // namespace

StepOr MakeStep(const schema::Convert& /*op*/, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<ConvertStep>(std::move(wiring));
}

StepOr MakeLookupStep(const Layer& layer, Wiring wiring) {
  return std::make_unique<LookupStep>(std::move(wiring), layer.constant<int8_t>(Layer::kTable));
}

StepOr MakeClampStep(const AffineParams& grid, Wiring wiring) {
  std::array<int8_t, 256> results{};
  for (int32_t code = INT8_MIN; code <= INT8_MAX; ++code) {
    results[code - INT8_MIN] = static_cast<int8_t>(std::clamp(code, grid.min, grid.max));
  }
  return std::make_unique<LookupStep>(std::move(wiring), results);
}

}  // namespace tare::runtime::kernels
