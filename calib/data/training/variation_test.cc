#include "calib/data/training/variation.h"

#include <ATen/ops/arange.h>

#include "calib/data/training/random.h"
#include "tests/support/results.h"

namespace tare::feed {
namespace {

at::Tensor Varied(const DataInput& input, const at::Tensor& samples, uint64_t seed = 0) {
  std::mt19937_64 random = RandomFor(Purpose::kAugmentation, seed);
  return Variation::For({&input, 1}).value().Apply(samples, random);
}

// [16, 1, 12, 10, channels], which rise from left to right.
at::Tensor Ramps(int64_t channels) {
  return at::arange(10, at::kFloat).view({10, 1}).expand({16, 1, 12, 10, channels}).contiguous();
}

TEST(VariationTest, PicturesChangeWithinTheirRangeAndAlikeInBothLayouts) {
  const at::Tensor given = Ramps(3);
  const DataInput input{"x", {1, 12, 10, 3}};
  const at::Tensor varied = Varied(input, given);
  ASSERT_EQ(varied.sizes(), given.sizes());
  EXPECT_TRUE(varied.ne(given).flatten(1).any(1).all().item<bool>());
  EXPECT_TRUE(varied.equal(varied.clamp(0, 9)));
  EXPECT_TRUE(varied.equal(Varied(input, given)));
  EXPECT_FALSE(varied.equal(Varied(input, given, 1)));
  const at::Tensor planes = Varied({"x", {1, 3, 12, 10}}, given.movedim(4, 2).contiguous());
  EXPECT_TRUE(planes.movedim(2, 4).allclose(varied, 1e-4, 1e-4));
}

TEST(VariationTest, OnlyColorPicturesAreMirrored) {
  const auto mirrored = [](int64_t channels) {
    const at::Tensor varied = Varied({"x", {1, 12, 10, channels}}, Ramps(channels));
    const at::Tensor rise = varied.slice(3, 5).sub(varied.slice(3, 0, 5));
    return rise.flatten(1).sum(1).lt(0).sum().item<int64_t>();
  };
  EXPECT_GT(mirrored(3), 2);
  EXPECT_EQ(mirrored(1), 0);
}

TEST(VariationTest, OtherSamplesAreOnlyMixed) {
  // Every sample has 1 and 2 at the same places, as a table's constant columns do.
  const at::Tensor given = at::arange(48, at::kFloat).view({16, 1, 3});
  given.select(2, 0).fill_(1);
  given.select(2, 1).fill_(2);
  const at::Tensor varied = Varied({"x", {1, 3}}, given);
  EXPECT_TRUE(varied.slice(2, 0, 2).equal(given.slice(2, 0, 2)));
  EXPECT_FALSE(varied.equal(given));
}

TEST(VariationTest, ABatchOfShortSequencesIsOnlyMixed) {
  for (const int64_t frames : {1, 3, 7}) {
    // Mixing leaves equal samples as they are, and moving would not.
    const at::Tensor given = Ramps(1).slice(2, 0, frames).contiguous();
    EXPECT_TRUE(Varied({"x", {1, 12, 10, 1}}, given).equal(given)) << frames;
  }
}

TEST(VariationTest, BytesStayBytesAndOtherIntegersAreLeftAlone) {
  DataInput input{.name = "x", .shape = {1, 12, 10, 3}, .integers = true};
  EXPECT_FALSE(Variation::For({&input, 1}));
  input.lowest = 0;
  input.highest = 255;
  EXPECT_EQ(Varied(input, Ramps(3).to(at::kLong)).scalar_type(), at::kLong);
  EXPECT_FALSE(Variation::For(std::vector{input, input}));
}

}  // namespace
}  // namespace tare::feed
