#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "sdk/arith/wide_vectors.h"
#include "sdk/runtime/kernels/steps.h"

namespace tare::runtime::kernels {
namespace {

// In double, so that equal entries have just their own value for a mean.
double MeanOf(std::span<const float> row, const auto& of) {
  std::array<double, 32> sums{};
  size_t i = 0;
  for (; i + sums.size() <= row.size(); i += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += of(double{row[i + lane]});
  }
  for (; i < row.size(); ++i) sums[0] += of(double{row[i]});
  return std::reduce(sums.begin(), sums.end()) / static_cast<double>(row.size());
}

class NormalizeStep : public Step {
 public:
  NormalizeStep(Wiring wiring, const schema::Normalize& op) : Step(std::move(wiring)), op_(op) {}

  Status Run() override {
    constexpr size_t kElementsPerTile = 16384;
    const size_t length = input().sizes.back();
    ParallelFor(input().count() / length, kElementsPerTile / length + 1,
                [&](size_t first, size_t count) {
                  for (size_t row = first; row < first + count; ++row) {
                    const std::span<const float> from(input().floats() + row * length, length);
                    WithWideVectors([&] { Normalize(from, output().floats() + row * length); });
                  }
                });
    return {};
  }

 private:
  void Normalize(std::span<const float> row, float* results) const {
    const double mean = op_.centers() ? MeanOf(row, [](double x) { return x; }) : 0;
    const double variance = MeanOf(row, [mean](double x) { return (x - mean) * (x - mean); });
    const auto center = static_cast<float>(mean);
    const auto factor = static_cast<float>(1 / std::sqrt(variance + op_.epsilon()));
    for (size_t i = 0; i < row.size(); ++i) results[i] = (row[i] - center) * factor;
  }

  const schema::Normalize& op_;
};

}  // namespace

StepOr MakeStep(const schema::Normalize& op, const Layer& /*layer*/, Wiring wiring) {
  return std::make_unique<NormalizeStep>(std::move(wiring), op);
}

}  // namespace tare::runtime::kernels
