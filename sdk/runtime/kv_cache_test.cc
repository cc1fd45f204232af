#include <array>
#include <cstddef>
#include <random>
#include <span>
#include <vector>

#include "sdk/base/errors.h"
#include "tare/tare_cc.h"
#include "tests/support/device_models.h"
#include "tests/support/heap_watch.h"
#include "tests/support/results.h"

namespace tare::test {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

// Past two blocks of keys, and past the products that int32 holds.
constexpr size_t kCapacity = 600;

std::vector<float> Noise(size_t count, uint32_t seed) {
  std::minstd_rand random(seed);
  std::vector<float> numbers(count);
  for (float& number : numbers) number = static_cast<float>(random() % 2001) / 500 - 2;
  return numbers;
}

class Decoder {
 public:
  explicit Decoder(float scale = 1, size_t threads = 1, size_t capacity = kCapacity)
      : file_(DecoderModel(static_cast<int32_t>(capacity), scale).ToFile()),
        context(Must(Context::Create(Must(Model::LoadMemory(file_)), threads))) {}

  Status Try(std::span<const float> x) {
    if (context.input(0)->element_count != x.size())
      TARE_RETURN_IF_ERROR(context.Resize(context.cache()->dimension, x.size() / kDecoderWidth));
    TARE_RETURN_IF_ERROR(context.SetInput("x", x));
    return context.Run();
  }

  std::vector<float> Feed(std::span<const float> x, const char* output = "mixed") {
    Must(Try(x));
    std::vector<float> y(x.size());
    Must(context.GetOutput(output, y));
    return y;
  }

  Decoder& Encode(std::span<const float> encoded) {
    Must(context.SetInput("encoded", encoded));
    return *this;
  }

  // Starts with a call of so many tokens.
  Decoder& Start(size_t tokens) {
    Must(context.Resize(context.cache()->dimension, tokens));
    return Encode(Noise(2 * kDecoderWidth, 9));
  }

  std::vector<std::byte> Saved() const {
    std::vector<std::byte> saved(context.state_bytes());
    Must(context.SaveState(saved));
    return saved;
  }

 private:
  std::vector<std::byte> file_;

 public:
  Context context;
};

TEST(KvCacheTest, EqualScoresGiveTheMeanOfAllTokensSoFar) {
  Decoder decoder(/*scale=*/0);
  decoder.Start(1);
  for (size_t token = 0; token < kCapacity; ++token) {
    const auto count = static_cast<float>(token);
    ASSERT_THAT(decoder.Feed(std::array{count, 1000.0f, -1000.0f}),
                Pointwise(FloatNear(4), std::array{count / 2, 1000.0f, -1000.0f}));
  }
}

TEST(KvCacheTest, AnySplitGivesTheBitsOfOneLongCall) {
  const std::vector<float> x = Noise(kCapacity * kDecoderWidth, 1);
  for (const char* output : {"mixed", "y"}) {
    const std::vector<float> expected = Decoder().Start(kCapacity).Feed(x, output);
    Decoder decoder(/*scale=*/1, /*threads=*/2);
    decoder.Start(63);
    std::vector<float> found;
    for (const size_t tokens : {63, 1, 1, 2, 7, 440, 1, 84, 1}) {
      const auto part =
          decoder.Feed(std::span(x).subspan(found.size(), tokens * kDecoderWidth), output);
      found.insert(found.end(), part.begin(), part.end());
    }
    EXPECT_EQ(found, expected);
  }
}

TEST(KvCacheTest, ARunThatDoesNotFitFailsAndChangesNothing) {
  const std::vector<float> x = Noise(4 * kDecoderWidth, 2);
  Decoder decoder(/*scale=*/1, /*threads=*/1, /*capacity=*/4);
  decoder.Start(3).Feed(std::span(x).first(3 * kDecoderWidth));
  EXPECT_THAT(decoder.Try(Noise(2 * kDecoderWidth, 3)).message(),
              HasSubstr("the key-value cache is full: it holds 3 of 4 tokens, and this run has 2"));
  EXPECT_THAT(decoder.Try(Noise(5 * kDecoderWidth, 3)).message(),
              HasSubstr("a run has 5 tokens, but the key-value cache has room for 4"));
  EXPECT_EQ(decoder.context.cache()->tokens, 3);
  const std::vector<float> whole = Decoder().Start(4).Feed(x, "y");
  EXPECT_THAT(decoder.Feed(std::span(x).last(kDecoderWidth), "y"),
              ElementsAre(whole[9], whole[10], whole[11]));
}

TEST(KvCacheTest, AResetLeavesNothingOfTheTokensBefore) {
  const std::vector<float> x = Noise(kDecoderWidth, 4);
  Decoder used;
  used.Start(70).Feed(Noise(70 * kDecoderWidth, 5));
  Must(used.context.ResetState());
  EXPECT_EQ(used.context.cache()->tokens, 0);
  Decoder fresh;
  EXPECT_EQ(used.Feed(x, "y"), fresh.Start(1).Feed(x, "y"));
  EXPECT_EQ(used.Saved(), fresh.Saved());
}

TEST(KvCacheTest, MovesWithCrossAttentionToAnotherContextOfTheSameFileOnly) {
  const std::vector<float> x = Noise(kDecoderWidth, 6);
  Decoder first;
  first.Start(70).Feed(Noise(70 * kDecoderWidth, 7));
  const std::vector<std::byte> saved = first.Saved();
  Decoder second;
  second.Encode(Noise(2 * kDecoderWidth, 8));
  Must(second.context.RestoreState(saved));
  EXPECT_EQ(second.context.cache()->tokens, 70);
  EXPECT_EQ(second.Feed(x, "y"), first.Feed(x, "y"));

  EXPECT_THAT(ErrorOf(Decoder(/*scale=*/2).context.RestoreState(saved)),
              HasSubstr("not saved from this model file"));
  EXPECT_THAT(ErrorOf(second.context.RestoreState(std::span(saved).first(saved.size() - 1))),
              HasSubstr("but the buffer has"));
  EXPECT_EQ(second.context.cache()->tokens, 71);
}

TEST(KvCacheTest, CrossAttentionComputesItsKeysOnlyWhenTheirInputIsSet) {
  const std::array x{0.0f, 0.0f, 0.0f};
  Decoder decoder;
  EXPECT_FALSE(decoder.context.input(0)->is_cached);
  EXPECT_TRUE(decoder.context.input(1)->is_cached);
  EXPECT_THAT(decoder.Try(x).message(), HasSubstr("input 'encoded' has no value"));
  // The values are twice the input, and a query of zeros takes their mean.
  EXPECT_THAT(decoder.Encode(std::array{1.0f, 1.0f, 1.0f, 3.0f, 3.0f, -3.0f}).Feed(x, "y"),
              Pointwise(FloatNear(1e-3f), std::array{4.0f, 4.0f, -2.0f}));
  Must(decoder.context.Profile());
  EXPECT_EQ(decoder.context.layer(0)->seconds, 0);
  EXPECT_THAT(decoder.Encode(std::vector(6, 5.0f)).Feed(x, "y"),
              Pointwise(FloatNear(1e-3f), std::array{10.0f, 10.0f, 10.0f}));
}

TEST(KvCacheTest, OnlyARestoredStateChangesTheOtherSizesUnderItsTokens) {
  const std::vector<float> x = Noise(kDecoderWidth, 1);
  Decoder first;
  Must(first.context.Resize("d1", 5));
  first.Encode(Noise(5 * kDecoderWidth, 2)).Feed(x);
  EXPECT_THAT(
      ErrorOf(first.context.Resize("d1", 6)),
      HasSubstr("dimension 'd1' cannot change from 5 to 6 while the key-value cache holds"));
  Decoder second;
  second.Start(2).Feed(Noise(2 * kDecoderWidth, 3));
  Must(second.context.RestoreState(first.Saved()));
  EXPECT_EQ(second.Feed(x, "y"), first.Feed(x, "y"));
}

TEST(KvCacheTest, AStepAllocatesNothing) {
  const std::vector<float> x = Noise(kDecoderWidth, 1);
  Decoder decoder;
  decoder.Start(1).Feed(x);
  const HeapWatch watch;
  for (int token = 0; token < 70; ++token) Must(decoder.Try(x));
  EXPECT_EQ(watch.allocations(), 0);
}

TEST(KvCacheTest, ItCountsTowardsTheMemoryLimit) {
  const std::vector<std::byte> file = DecoderModel(/*capacity=*/100'000, /*scale=*/1).ToFile();
  EXPECT_EQ(Context::Create(Must(Model::LoadMemory(file, {5'000'000}))).status().code(),
            StatusCode::kOutOfMemory);
  EXPECT_TRUE(Context::Create(Must(Model::LoadMemory(file, {8'000'000}))).ok());
}

}  // namespace
}  // namespace tare::test
