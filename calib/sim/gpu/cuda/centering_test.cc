#include "calib/sim/centering.h"

#include <ATen/Context.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randn.h>

#include "calib/sim/gpu/gpu.h"
#include "calib/sim/gpu/kernels.h"
#include "calib/sim/tensors.h"
#include "tests/support/results.h"

namespace tare::cuda {
namespace {

// A layer of two groups, whose rows end in part of a pack.
class CenteringTest : public testing::TestWithParam<at::DeviceType> {
 protected:
  static constexpr int64_t kRows = 6;
  static constexpr int64_t kDepth = 1030;
  static constexpr AffineParams kGrid{0.25f, -2, -8, 7};

  enum Part : uint8_t {
    kWeights,
    kGradients,
    kOffsets,
    kOffsetGradients,
    kLogScales,
    kScaleGradients,
    kBefore,
    kShifts,
    kGains,
    kMeans,
    kUnits,
    kByRow,
    kByColumn
  };

  void SetUp() override {
    at::manual_seed(0);
    given_ = {at::randn({kRows, kDepth}), at::randn({kRows, kDepth})};
    while (given_.size() <= kGains) given_.push_back(at::randn({kRows, 1}));
    given_.insert(given_.end(), {at::randn({2, kDepth}), at::rand({kRows, 1}).add(0.1),
                                 at::rand({kRows, 1}), at::rand({kDepth})});
  }

  // Returns the parts as the stage leaves them.
  template <typename Stage>
  std::vector<at::Tensor> After() const {
    const at::Device device = GetParam() == at::kCPU ? at::kCPU : Must(gpu::OpenGpu(0)).device;
    std::vector<at::Tensor> parts;
    parts.reserve(given_.size());
    for (const at::Tensor& part : given_) parts.push_back(part.clone().to(device));
    const gpu::Addresses on(device);
    const auto of = [&](Part part) { return on.Of<float>(parts[part]); };
    const at::Tensor grids = sim::PackGrids(std::vector(kRows, kGrid)).to(device);
    const StepSizeFactors sizes{of(kUnits), of(kByRow), of(kByColumn)};
    sim::RunCentering<Stage>(
        {{0, kRows, kDepth, kRows / 2, of(kWeights), of(kGradients), of(kOffsets),
          of(kOffsetGradients), of(kLogScales), of(kScaleGradients), of(kBefore), of(kGains),
          on.Of<AffineParams>(grids), true, of(kMeans), of(kShifts), sizes, sizes, sizes}},
        device);
    for (at::Tensor& part : parts) part = part.cpu();
    return parts;
  }

  at::Tensor Codes() const {
    return given_[kWeights].mul(given_[kGains]).div(kGrid.scale).round().clamp(-6, 9);
  }
  at::Tensor Means() const { return given_[kMeans].repeat_interleave(kRows / 2, 0); }
  at::Tensor Shifts() const { return Codes().mul(kGrid.scale).mul(Means()).sum(1, true); }
  at::Tensor Sizes(const at::Tensor& sensitivities) const {
    return given_[kUnits].div(sensitivities.add(1).sqrt());
  }
  at::Tensor WeightSizes() const { return Sizes(given_[kByRow].mul(given_[kByColumn])); }

  static bool Near(const at::Tensor& a, const at::Tensor& b) { return a.allclose(b, 1e-4, 1e-4); }

  std::vector<at::Tensor> given_;
};

TEST_P(CenteringTest, GradientsAreThoseOfTheCenteredForm) {
  const auto after = After<CenterGradients>();
  const at::Tensor centered =
      given_[kGradients].sub(given_[kOffsetGradients].mul(given_[kGains]).mul(Means()));
  EXPECT_TRUE(Near(after[kGradients], centered));
  EXPECT_TRUE(Near(after[kScaleGradients],
                   centered.mul(Codes()).mul(kGrid.scale).sum(1, true).div(given_[kGains])));
  EXPECT_TRUE(after[kWeights].equal(given_[kWeights]));
}

TEST_P(CenteringTest, TheOptimizerSeesUnitsOfAStep) {
  const auto after = After<EnterStepUnits>();
  EXPECT_TRUE(Near(after[kWeights], given_[kWeights].div(WeightSizes())));
  EXPECT_TRUE(Near(after[kOffsets], given_[kOffsets].div(Sizes(given_[kByRow]))));
  EXPECT_TRUE(after[kBefore].equal(given_[kLogScales]));
}

TEST_P(CenteringTest, WeightsFollowTheirScale) {
  const auto after = After<LeaveStepUnits>();
  const at::Tensor change = given_[kLogScales].sub(given_[kBefore]).mul(Sizes(given_[kByRow]));
  EXPECT_TRUE(Near(after[kLogScales], given_[kBefore].add(change)));
  EXPECT_TRUE(Near(after[kWeights], given_[kWeights].mul(WeightSizes()).mul(change.exp())));
  EXPECT_TRUE(Near(after[kOffsets], given_[kOffsets].mul(Sizes(given_[kByRow]))));
}

TEST_P(CenteringTest, TheResultAtTheMeanInputStays) {
  const auto after = After<CorrectOffsets>();
  EXPECT_TRUE(Near(after[kOffsets].add(Shifts()), given_[kOffsets].add(given_[kShifts])));
  EXPECT_TRUE(Near(after[kShifts], Shifts()));
  const auto steps = [&](const auto& parts) {
    return parts[kWeights].mul(given_[kGains]).div(kGrid.scale);
  };
  EXPECT_TRUE(Near(steps(after), steps(given_).clamp(-6.25, 9.25)));
}

TEST_P(CenteringTest, ARestartChangesOnlyTheShifts) {
  const auto after = After<ResetShifts>();
  EXPECT_TRUE(Near(after[kShifts], Shifts()));
  EXPECT_TRUE(after[kOffsets].equal(given_[kOffsets]));
  EXPECT_TRUE(after[kWeights].equal(given_[kWeights]));
}

INSTANTIATE_TEST_SUITE_P(OnEachDevice, CenteringTest, testing::Values(at::kCPU, at::kCUDA));

}  // namespace
}  // namespace tare::cuda
