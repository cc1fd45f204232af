#include "calib/base/interface/worker_group.h"

#include <numeric>

#include "tests/support/results.h"

namespace tare {
namespace {

using ::testing::ElementsAre;

std::vector<size_t> Sizes(size_t samples, int64_t per_call, int64_t workers) {
  std::vector<int> all(samples);
  std::iota(all.begin(), all.end(), 0);
  std::vector<int> joined;
  std::vector<size_t> sizes;
  for (int64_t worker = 0; worker < workers; ++worker) {
    const auto part = Shard{worker, workers}.Of(std::span(all), per_call);
    joined.insert(joined.end(), part.begin(), part.end());
    sizes.push_back(part.size());
  }
  EXPECT_EQ(joined, all);
  return sizes;
}

TEST(ShardTest, SplitsABatchEvenlyIntoWholeCalls) {
  EXPECT_THAT(Sizes(8, 1, 3), ElementsAre(3, 3, 2));
  EXPECT_THAT(Sizes(2, 1, 3), ElementsAre(1, 1, 0));
  EXPECT_THAT(Sizes(9, 4, 2), ElementsAre(8, 1)) << "only the last call may be short";
}

}  // namespace
}  // namespace tare
