// This program's fused activations are wrong, and its unfused ones right.
#include <memory>
#include <span>
#include <vector>

#include "sdk/format/self_test.h"
#include "sdk/runtime/link_kernels.h"
#include "tare/tare_cc.h"
#include "tests/support/fusion_case.h"
#include "tests/support/results.h"

namespace tare::runtime {

struct Idle : Activation {
  void Apply(void* /*tensor*/, size_t /*first*/, size_t /*count*/) const override {}
};

constinit const Kernel linked::prelu = rows::Fusible(
    rows::prelu(),
    [](const Layer& /*layer*/, const Operand& /*output*/) -> std::unique_ptr<Activation> {
      return std::make_unique<Idle>();
    });

}  // namespace tare::runtime

TARE_LINK(conv_int8)

namespace tare::test {
namespace {

using ::testing::StartsWith;
using Values = std::vector<int8_t>;

class FaultyFusionTest : public testing::Test {
 protected:
  // With a self-test that expects these values of the two nodes.
  Context Start(const Values& conv, const Values& activation) {
    draft::Draft model = layers_.Model();
    model.self_test = std::make_unique<draft::SelfTestT>();
    model.self_test->digests = {format::Digest(std::as_bytes(std::span(conv))),
                                format::Digest(std::as_bytes(std::span(activation)))};
    file_ = model.ToFile();
    return Must(Context::Create(Must(Model::LoadMemory(file_))));
  }

  const FusionCase layers_{{"pointwise", 4, 8, 8}, Follower::kChannelSlopes};
  const Values x_ = format::GenerateInput(/*seed=*/0, /*input=*/0, 4 * 4 * 8);
  const Values convolved_ = layers_.Convolve(x_);
  const Values activated_ = layers_.Activate(convolved_);
  std::vector<std::byte> file_;
};

TEST_F(FaultyFusionTest, ARunIsFusedAndAProfileIsNot) {
  Context context = Start(convolved_, activated_);
  Values y(activated_.size());
  Must(context.SetInput("x", x_));
  Must(context.Run());
  Must(context.GetOutput("y", y));
  EXPECT_EQ(y, convolved_);
  Must(context.Profile());
  Must(context.GetOutput("y", y));
  EXPECT_EQ(y, activated_);
}

TEST_F(FaultyFusionTest, TheSelfTestFindsAFaultOfTheFusedStepAlone) {
  EXPECT_THAT(ErrorOf(Start(convolved_, activated_).SelfTest()),
              StartsWith("node 'conv' fused with node 'activation' fails"));
}

TEST_F(FaultyFusionTest, TheSelfTestNamesTheFirstNodeThatDiffers) {
  EXPECT_THAT(ErrorOf(Start(x_, activated_).SelfTest()), StartsWith("node 'conv' fails"));
  EXPECT_THAT(ErrorOf(Start(convolved_, x_).SelfTest()), StartsWith("node 'activation' fails"));
}

TEST_F(FaultyFusionTest, AFusedStepThatPassesHidesNoFaultOfItsConvolution) {
  EXPECT_THAT(ErrorOf(Start(x_, convolved_).SelfTest()), StartsWith("node 'conv' fails"));
}

}  // namespace
}  // namespace tare::test
