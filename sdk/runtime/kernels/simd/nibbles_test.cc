#include "sdk/runtime/kernels/simd/nibbles.h"

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <vector>

namespace tare::simd {
namespace {

std::set<const NibbleKernel*> AllForThisCpu() {
  std::set all{&kBaselineNibbles, &BestNibbleKernel()};
#ifdef __x86_64__
  if (&BestNibbleKernel() != &kBaselineNibbles) all.insert(&kAvx2Nibbles);
  if (&BestNibbleKernel() == &kAvx512VnniNibbles) all.insert(&kAvx512Nibbles);
#endif
  return all;
}

// `draw` gives a number from the first of two to the second.
void ExpectSums(const NibbleKernel& kernel, size_t rows, size_t block_size, int32_t bits,
                const auto& draw) {
  constexpr size_t kBlocks = 3;
  const size_t depth = kBlocks * block_size;
  const size_t lanes = kernel.lanes;
  const int32_t highest = (1 << bits) - 1;
  std::vector<int8_t> values(rows * depth);
  std::vector<int32_t> value_sums(rows * kBlocks);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<int8_t>(-1 - draw(-128, 127));
    value_sums[i / block_size] += values[i];
  }
  std::vector<uint8_t> block_bytes(kBlocks * lanes);
  for (uint8_t& byte : block_bytes) byte = static_cast<uint8_t>(draw(0, 255) ^ highest);
  std::vector<uint8_t> nibbles(depth / 2 * lanes);
  std::vector<int32_t> wanted(rows * lanes);
  for (size_t lane = 0; lane < lanes; ++lane) {
    for (size_t k = 0; k < depth; ++k) {
      const int32_t weight = draw(0, highest);
      nibbles[(k / 8 * lanes + lane) * 4 + k % 4] |= weight << (k & 4);
      const int32_t byte = block_bytes[k / block_size * lanes + lane];
      for (size_t row = 0; row < rows; ++row)
        wanted[row * lanes + lane] +=
            (byte >> bits) * (weight - (byte & highest)) * values[row * depth + k];
    }
  }
  std::vector<int32_t> found(wanted.size());
  kernel.multiply({values.data(), value_sums.data(), rows, kBlocks, block_size, nibbles.data(),
                   block_bytes.data(), bits, found.data()});
  EXPECT_EQ(found, wanted) << rows << " rows, blocks of " << block_size << ", " << bits << " bits";
}

TEST(NibblesTest, EveryTileAndBlockSizeGivesThePlainSums) {
  std::mt19937 random(1);
  const auto draw = [&](int32_t low, int32_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (const NibbleKernel* kernel : AllForThisCpu()) {
    for (const size_t rows : {1, 3, 4, 8, 19}) {
      for (const size_t block_size : {8, 16, 32})
        ExpectSums(*kernel, rows, block_size, draw(2, 4), draw);
    }
  }
}

TEST(NibblesTest, TheLargestProductsDoNotSaturate) {
  for (const NibbleKernel* kernel : AllForThisCpu())
    ExpectSums(*kernel, 9, kLongestBlock, 4, [](int32_t /*low*/, int32_t high) { return high; });
}

}  // namespace
}  // namespace tare::simd
