#include "calib/data/training/augmentation.h"

#include <numeric>
#include <set>
#include <tuple>

#include "tests/support/results.h"

namespace tare::feed {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Moves a sample that counts up from 0.
std::vector<float> Moved(const std::vector<DataInput>& inputs, size_t input, const Motion& motion) {
  std::vector<float> from(ElementCount(inputs[input].shape).factor());
  std::iota(from.begin(), from.end(), 0);
  std::vector<float> to(from.size());
  Must(Augmentation::Create(inputs, /*crop=*/1, /*flip=*/true)).CopySample(input, motion, from, to);
  return to;
}

TEST(AugmentationTest, ShiftsReflectsAndFlips) {
  const struct {
    const char* why;
    Motion motion;
    std::vector<float> want;
  } cases[] = {
      {"no motion", {}, {0, 1, 2, 3, 4, 5, 6, 7}},
      {"the left edge reflects", {.right = 1}, {1, 0, 1, 2, 5, 4, 5, 6}},
      {"the right edge reflects", {.right = -1}, {1, 2, 3, 2, 5, 6, 7, 6}},
      {"the top edge reflects", {.down = 1}, {4, 5, 6, 7, 0, 1, 2, 3}},
      {"flips after shifting", {.right = 1, .flip = true}, {2, 1, 0, 1, 6, 5, 4, 5}},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(Moved({{"x", {1, 1, 2, 4}}}, 0, c.motion), c.want) << c.why;
  }
}

TEST(AugmentationTest, KeepsChannelsApartInEitherLayout) {
  EXPECT_THAT(Moved({{"x", {1, 3, 2, 2}}}, 0, {.flip = true}),
              ElementsAre(1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10));
  EXPECT_THAT(Moved({{"x", {1, 2, 2, 3}}}, 0, {.flip = true}),
              ElementsAre(3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8));
  EXPECT_THAT(Moved({{"x", {1, 4, 2, 1}}}, 0, {.down = -1}), ElementsAre(2, 3, 4, 5, 6, 7, 4, 5));
}

TEST(AugmentationTest, LeavesASequenceBesideAnImageAlone) {
  EXPECT_THAT(Moved({{"image", {1, 1, 2, 2}}, {"words", {1, 2, 2}}}, 1, {.flip = true}),
              ElementsAre(0, 1, 2, 3));
}

TEST(AugmentationTest, DrawsEveryMotionThatIsAskedForAndNoOther) {
  const std::vector<DataInput> inputs = {{"x", {1, 3, 8, 8}}};
  for (const bool flip : {false, true}) {
    const Augmentation augmentation = Must(Augmentation::Create(inputs, /*crop=*/2, flip));
    std::mt19937_64 random(1);
    std::set<std::tuple<int64_t, int64_t, bool>> seen;
    for (int i = 0; i < 1000; ++i) {
      const Motion motion = augmentation.Draw(random);
      seen.emplace(motion.down, motion.right, motion.flip);
    }
    EXPECT_EQ(seen.size(), flip ? 50 : 25);
    EXPECT_EQ(*seen.begin(), std::tuple(-2, -2, false));
    EXPECT_EQ(*seen.rbegin(), std::tuple(2, 2, flip));
  }
}

TEST(AugmentationTest, RefusesWhatItCannotMove) {
  const auto error = [](const Shape& shape, int32_t crop, bool flip) {
    return ErrorOf(Augmentation::Create(std::vector<DataInput>{{"x", shape}}, crop, flip));
  };
  EXPECT_THAT(error({1, 784}, 2, false), HasSubstr("training.crop needs an image"));
  EXPECT_THAT(error({1, 1, 16000}, 0, true), HasSubstr("but input 'x' is [1, 1, 16000]"));
  EXPECT_THAT(error({1, 3, 4, 8}, 4, false), HasSubstr("set it from 0 to 3"));
  EXPECT_EQ(error({1, 784}, 0, false), "(no error)");
}

}  // namespace
}  // namespace tare::feed
