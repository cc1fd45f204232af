#include "calib/ptq/channel_moments.h"

#include <ATen/Context.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/stack.h>
#include <gtest/gtest.h>

namespace tare {
namespace {

TEST(ChannelMomentsTest, MatchLibTorchInFloat64WhateverTheBatch) {
  at::manual_seed(0);
  for (const int64_t channels : {1, 3, 8, 45, 320}) {
    for (const int64_t rows : {1, 33, 700}) {
      SCOPED_TRACE(testing::Message() << rows << " rows of " << channels);
      const at::Tensor batch = at::randn({3, rows, channels}).add(1);
      const at::Tensor x = batch.to(at::kDouble);
      const at::Tensor moments = ChannelMoments(batch);
      EXPECT_TRUE(moments.allclose(
          at::stack({x.amin(1), x.amax(1), x.sum(1), x.square().sum(1)}, 1), 1e-5, 1e-5));
      EXPECT_TRUE(ChannelSums(batch).equal(moments.select(1, 2)));
      EXPECT_TRUE(ChannelMoments(batch.narrow(0, 2, 1)).equal(moments.narrow(0, 2, 1)));
    }
  }
}

}  // namespace
}  // namespace tare
