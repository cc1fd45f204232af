#include <array>
#include <cstddef>
#include <vector>

#include "tare/tare_cc.h"
#include "tests/support/device_models.h"
#include "tests/support/heap_watch.h"
#include "tests/support/results.h"

namespace tare::test {
namespace {

using ::testing::HasSubstr;

Context Start(const std::vector<std::byte>& file) {
  Context context = Must(Context::Create(Must(Model::LoadMemory(file))));
  Must(context.SetInput("unused", std::array{0.0f}));
  return context;
}

float Step(Context& context, float x) {
  std::array<float, 1> y{};
  Must(context.SetInput("x", std::array{x}));
  Must(context.Run());
  Must(context.GetOutput("y", y));
  return y[0];
}

class StatesTest : public testing::TestWithParam<bool> {
 protected:
  // What a step adds to the total, for each unit of x.
  const float gain_ = GetParam() ? 2 : 1;
  const std::vector<std::byte> file_ = RunningSumModel(GetParam()).ToFile();
  Context context_ = Start(file_);
};

TEST_P(StatesTest, CarriesOverUntilItIsReset) {
  EXPECT_EQ(Step(context_, 3), 3);
  EXPECT_EQ(Step(context_, 4), 4 + 3 * gain_);
  EXPECT_EQ(Step(context_, 0), 7 * gain_);
  Must(context_.ResetState());
  EXPECT_EQ(Step(context_, 5), 5);
}

TEST_P(StatesTest, ItsHalvesNameEachOther) {
  EXPECT_EQ(context_.input(0)->tied_to, nullptr);
  EXPECT_STREQ(context_.input(1)->tied_to, "next");
  EXPECT_STREQ(context_.output(1)->tied_to, "total");
}

TEST_P(StatesTest, MovesToAnotherContextOfTheSameFileOnly) {
  Step(context_, 3);
  std::vector<std::byte> saved(context_.state_bytes());
  Must(context_.SaveState(saved));
  Context other = Start(file_);
  Must(other.RestoreState(saved));
  EXPECT_EQ(Step(other, 1), 1 + 3 * gain_);

  const std::vector<std::byte> another_file = RunningSumModel(!GetParam()).ToFile();
  EXPECT_THAT(ErrorOf(Start(another_file).RestoreState(saved)),
              HasSubstr("not saved from this model"));
  saved.pop_back();
  EXPECT_THAT(ErrorOf(other.RestoreState(saved)),
              HasSubstr("takes 12 bytes, but the buffer has 11"));
  EXPECT_EQ(Step(other, 0), 4 * gain_) << "a refused state changes nothing";
}

TEST_P(StatesTest, OutlastsAResizeOfOtherTensors) {
  Step(context_, 3);
  Must(context_.Resize("d0", 1000));
  EXPECT_FALSE(context_.Resize("d0", size_t{1} << 30).ok());
  Must(context_.SetInput("unused", std::vector<float>(1000)));
  EXPECT_EQ(Step(context_, 0), 3 * gain_);
}

TEST_P(StatesTest, AllocatesNothing) {
  std::vector<std::byte> saved(context_.state_bytes());
  const HeapWatch heap;
  Step(context_, 1);
  Must(context_.SaveState(saved));
  Must(context_.ResetState());
  Must(context_.RestoreState(saved));
  EXPECT_EQ(heap.allocations(), 0);
}

TEST_P(StatesTest, AFailedRunLeavesItAsItWas) {
  draft::Draft model = RunningSumModel(GetParam());
  const uint32_t index = model.AddInput({1}, std::nullopt);
  model.SetType(index, draft::ElementType::Int64);
  model.inputs.back()->name = "index";
  model.AddOutput(model.AddNode(draft::GatherT(), {index, 0}, /*rank=*/1, std::nullopt));
  const std::vector<std::byte> file = model.ToFile();
  Context context = Start(file);
  Must(context.SetInput("index", std::array<int64_t, 1>{0}));
  Step(context, 3);
  Must(context.SetInput("index", std::array<int64_t, 1>{9}));
  EXPECT_THAT(ErrorOf(context.Run()), HasSubstr("outside its 1 rows"));
  Must(context.SetInput("index", std::array<int64_t, 1>{0}));
  EXPECT_EQ(Step(context, 0), 3 * gain_);
}

INSTANTIATE_TEST_SUITE_P(, StatesTest, testing::Bool(),
                         [](const auto& row) { return row.param ? "InPlace" : "Copied"; });

TEST(StateMemoryTest, AStateInPlaceTakesNoMemoryOfItsOwn) {
  draft::Draft model = RunningSumModel();
  const std::vector<std::byte> tied = model.ToFile();
  model.states.clear();
  const std::vector<std::byte> untied = model.ToFile();
  EXPECT_LT(Start(tied).arena_bytes(), Start(untied).arena_bytes());
  EXPECT_EQ(Start(untied).state_bytes(), 0);
}

}  // namespace
}  // namespace tare::test
