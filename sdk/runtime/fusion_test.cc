#include <vector>

#include "tare/tare_cc.h"
#include "tests/support/fusion_case.h"
#include "tests/support/results.h"

namespace tare::test {
namespace {

using File = std::vector<std::byte>;
using Values = std::vector<int8_t>;

// A small input, so that the outputs fill the arena.
constexpr ConvShape kExpansion{"expansion", 32, 1, 96};
constexpr size_t kExpandedBytes = 32 * 32 * 96;

Values SetRandomInput(Context& context) {
  const Values x = RandomValues(context.input(0)->element_count, 4);
  Must(context.SetInput("x", x));
  return x;
}

Values OutputOf(const Context& context, size_t index = 0) {
  Values y(context.output(index)->element_count);
  Must(context.GetOutput(context.output(index)->name, y));
  return y;
}

TEST(FusionTest, FusedAndUnfusedRunsGiveTheFormulasBytes) {
  const ConvShape shapes[] = {
      {"pointwise, in several blocks", 31, 24, 37},
      {"dense 3x3 of odd size", 13, 16, 24, 3},
      {"few pixels, so threads share the channels", 3, 128, 200, 3},
      {"depthwise, with more channels than a run of slopes", 5, 530, 530, 3, 530},
      {"one channel", 9, 3, 1, 3},
      {"dilated, which XNNPACK computes everywhere", 29, 4, 23, 3, 1, 2},
  };
  for (const ConvShape& shape : shapes) {
    for (const Follower follower : {Follower::kTable, Follower::kOneSlope, Follower::kChannelSlopes,
                                    Follower::kColumnSlopes}) {
      const FusionCase layers(shape, follower);
      const File file = layers.Model().ToFile();
      for (const size_t threads : {1, 3}) {
        SCOPED_TRACE(testing::Message() << shape.name << ", follower " << static_cast<int>(follower)
                                        << ", threads " << threads);
        Context context = Must(Context::Create(Must(Model::LoadMemory(file)), threads));
        Must(context.Resize("batch", threads == 1 ? 2 : 1));
        const Values want = layers.Activate(layers.Convolve(SetRandomInput(context)));
        for (const auto run : {&Context::Run, &Context::Profile, &Context::Run}) {
          Must((context.*run)());
          ASSERT_EQ(OutputOf(context), want);
        }
      }
    }
  }
}

TEST(FusionTest, TheTensorBetweenHasNoMemoryOfItsOwn) {
  const struct {
    Follower follower;
    size_t large_tensors;
  } cases[] = {{Follower::kTable, 1},
               {Follower::kOneSlope, 1},
               {Follower::kChannelSlopes, 1},
               {Follower::kColumnSlopes, 2}};
  for (const auto& c : cases) {
    const File file = FusionCase(kExpansion, c.follower).Model().ToFile();
    const Context context = Must(Context::Create(Must(Model::LoadMemory(file))));
    EXPECT_EQ(context.arena_bytes() / kExpandedBytes, c.large_tensors);
  }
}

TEST(FusionTest, AConvolutionWithAnotherReaderKeepsItsOutput) {
  const FusionCase layers(kExpansion, Follower::kTable);
  for (const bool through_a_node : {false, true}) {
    draft::Draft model = layers.Model();
    const uint32_t between = model.nodes[0]->output;
    draft::TransposeT copy;
    copy.permutation = {0, 1, 2, 3};
    const AffineParams grid{model.tensors[between]->scales[0], model.tensors[between]->zero_point};
    model.AddOutput(through_a_node ? model.AddNode(copy, {between}, 4, grid) : between);
    const File file = model.ToFile();
    Context context = Must(Context::Create(Must(Model::LoadMemory(file))));
    const Values convolved = layers.Convolve(SetRandomInput(context));
    Must(context.Run());
    EXPECT_EQ(OutputOf(context, 0), layers.Activate(convolved));
    EXPECT_EQ(OutputOf(context, 1), convolved);
  }
}

TEST(FusionTest, SlopesThatAddChannelsAreNotAppliedInPlace) {
  const FusionCase layers({"one channel", 9, 3, 1}, Follower::kOneSlope);
  draft::Draft model = layers.Model();
  draft::TensorT& slopes = *model.tensors[model.nodes[1]->inputs[1]];
  slopes.shape = {2};
  std::vector<uint8_t>& bytes = model.buffers[*slopes.buffer]->data;
  bytes = {bytes[0], bytes[0]};
  const File file = model.ToFile();
  Context context = Must(Context::Create(Must(Model::LoadMemory(file))));
  Values want;
  for (const int8_t y : layers.Activate(layers.Convolve(SetRandomInput(context)))) {
    want.insert(want.end(), 2, y);
  }
  Must(context.Run());
  EXPECT_EQ(OutputOf(context), want);
}

}  // namespace
}  // namespace tare::test
