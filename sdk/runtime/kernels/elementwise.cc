#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

#include "sdk/runtime/kernels/steps.h"
#include "sdk/runtime/xnnpack/library.h"

namespace tare::runtime::kernels {
namespace {

class LookupStep : public Step {
 public:
  // `results` is for the codes from -128 up.
  LookupStep(Wiring wiring, std::span<const int8_t> results) : Step(std::move(wiring)) {
    // The kernel indexes by the code's bits, where 0 comes first.
    std::ranges::rotate_copy(results, results.begin() + 128, table_.begin());
  }

  Status Run() override {
    constexpr size_t kTile = 32768;
    ParallelFor(output().count(), kTile, [this](size_t first, size_t count) {
      kernel_(count, reinterpret_cast<const uint8_t*>(input().data + first),
              reinterpret_cast<uint8_t*>(output().data + first), table_.data());
    });
    return {};
  }

 private:
  xnnpack::LookupKernel kernel_ = xnnpack::GetLookupKernel();
  // The vector kernels load it with aligned instructions.
  alignas(64) std::array<uint8_t, 256> table_{};
};

}  // namespace

StepOr MakeStep(const schema::Lookup& /*op*/, const Layer& layer, Wiring wiring) {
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
