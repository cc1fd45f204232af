#include "calib/data/sampling.h"

#include <algorithm>
#include <array>
#include <functional>

#include "tests/support/results.h"

namespace tare {
namespace {

TEST(ChooseSamplesTest, TakesAllIfThereAreNoMore) {
  EXPECT_THAT(ChooseSamples(3, 512, 0), testing::ElementsAre(0, 1, 2));
  EXPECT_THAT(ChooseSamples(0, 512, 0), testing::IsEmpty());
}

TEST(ChooseSamplesTest, CoversSortedAndCyclingClasses) {
  const std::vector<int64_t> indices = ChooseSamples(10000, 500, 1);
  EXPECT_EQ(std::ranges::adjacent_find(indices, std::greater_equal()), indices.end());
  std::array<int, 10> sorted{};
  std::array<int, 10> cycling{};
  for (const int64_t index : indices) {
    ++sorted.at(index / 1000);
    ++cycling.at(index % 10);
  }
  EXPECT_THAT(sorted, testing::Each(50));
  // Three standard deviations below 50.
  EXPECT_THAT(cycling, testing::Each(testing::Ge(30)));
  EXPECT_NE(indices, ChooseSamples(10000, 500, 2));
}

// The C++ standard gives the 10000th number of mt19937_64 for seed 5489:
// 9981545732273789042.
TEST(ChooseSamplesTest, IsTheSameOnEveryStandardLibrary) {
  EXPECT_EQ(ChooseSamples(10'000'000, 10'000, 5489).back(), 9'999'042);
}

}  // namespace
}  // namespace tare
