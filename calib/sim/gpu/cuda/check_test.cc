// The check for GPUs, with emulations in the GPU's place.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <set>

#include "calib/sim/gpu/cuda/check/cases.h"
#include "calib/sim/gpu/cuda/check/compare.h"

namespace tare::cuda {
namespace {

using ::testing::StartsWith;

TEST(CheckTest, EveryPassHasACase) {
  EmulatedDevice device;
  Workspace workspace(device, Placement::kAligned);
  std::set<size_t> passes;
  for (const Case& test : Cases()) passes.insert(test.make(workspace, {1, 1}).index());
  EXPECT_EQ(passes.size(), std::variant_size_v<Pass>);
}

TEST(CheckTest, NoKernelStraysOrDependsOnAlignmentOrTheOrderOfThreads) {
  EmulatedDevice device(Order::kDescending);
  for (const Case& test : Cases()) {
    EXPECT_EQ(FirstDifference(test, kHardShapes, device), "") << test.name;
  }
}

// Flips one bit at or near the codes of a QuantizePass.
class FaultyDevice : public EmulatedDevice {
 public:
  explicit FaultyDevice(int64_t at) : at_(at) {}

  void Run(const Pass& pass, float* scratch) override {
    EmulatedDevice::Run(pass, scratch);
    std::get<QuantizePass<int8_t>>(pass).codes[at_] ^= 1;
  }

 private:
  int64_t at_;
};

TEST(CheckTest, FindsAWrongBitAndAStrayWrite) {
  const auto with_fault_at = [](int64_t at) {
    FaultyDevice device(at);
    return FirstDifference(Cases()[0], std::vector<Shape>{{2, 3}}, device);
  };
  EXPECT_THAT(with_fault_at(5), StartsWith("2 x 3: differs from the emulation"));
  EXPECT_THAT(with_fault_at(6), StartsWith("2 x 3: a kernel wrote outside"));
  EXPECT_THAT(with_fault_at(-1), StartsWith("2 x 3: a kernel wrote outside"));
}

TEST(CheckDeathTest, WithoutACardTheProgramSaysWhy) {
  const auto run = [] {
    setenv("CUDA_VISIBLE_DEVICES", "", /*replace=*/1);
    execl(TARE_KERNEL_CHECK, TARE_KERNEL_CHECK, nullptr);
  };
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(2), "no usable GPU: .+; (install|check) ");
}

}  // namespace
}  // namespace tare::cuda
