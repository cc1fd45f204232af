#include "sdk/runtime/arena_plan.h"

#include <gtest/gtest.h>

#include <random>

namespace tare::runtime {
namespace {

TEST(PlanArenaTest, AChainTakesTurnsInTwoPlaces) {
  std::vector<Block> blocks;
  for (size_t time = 0; time < 10; ++time) blocks.push_back({100, time, time + 1});
  EXPECT_EQ(PlanArena(blocks).bytes, 2 * 128);
}

TEST(PlanArenaTest, BlocksInUseTogetherNeverOverlap) {
  std::minstd_rand random(1);
  std::vector<Block> blocks(200);
  for (Block& block : blocks) {
    block = {random() % 1000 + 1, random() % 50};
    block.last = block.first + random() % 10;
  }
  const ArenaPlan plan = PlanArena(blocks);
  for (size_t a = 0; a < blocks.size(); ++a) {
    EXPECT_EQ(plan.offsets[a] % kArenaAlignment, 0);
    EXPECT_LE(plan.offsets[a] + blocks[a].bytes, plan.bytes);
    for (size_t b = 0; b < a; ++b) {
      EXPECT_TRUE(blocks[a].last < blocks[b].first || blocks[b].last < blocks[a].first ||
                  plan.offsets[a] + blocks[a].bytes <= plan.offsets[b] ||
                  plan.offsets[b] + blocks[b].bytes <= plan.offsets[a])
          << a << " and " << b;
    }
  }
}

}  // namespace
}  // namespace tare::runtime
