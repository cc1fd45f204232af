#include "sdk/format/packing.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace tare::format {
namespace {

using ::testing::ElementsAre;

TEST(PackingTest, FillsEachByteFromItsLowestBit) {
  const std::vector<int8_t> codes{1, -2, -1};
  EXPECT_THAT(PackCodes(codes, 2), ElementsAre(0b00'11'10'01));
  EXPECT_THAT(PackCodes(codes, 3), ElementsAre(0b11'110'001, 0b1)) << "a code may span two bytes";
  EXPECT_THAT(PackCodes(codes, 4), ElementsAre(0xE1, 0x0F));
  EXPECT_THAT(PackCodes(codes, 8), ElementsAre(0x01, 0xFE, 0xFF));
}

TEST(PackingTest, KeepsEveryCodeAtEveryOffset) {
  for (int32_t bits = 2; bits <= 8; ++bits) {
    for (size_t offset = 0; offset < 8; ++offset) {
      std::vector<int8_t> codes(offset);
      for (int32_t code = -(1 << (bits - 1)); code < 1 << (bits - 1); ++code) {
        codes.push_back(static_cast<int8_t>(code));
      }
      const std::vector<uint8_t> bytes = PackCodes(codes, bits);
      ASSERT_EQ(bytes.size(), (codes.size() * bits + 7) / 8);
      std::vector<int8_t> unpacked(codes.size());
      UnpackCodes(bytes, bits, unpacked);
      EXPECT_EQ(unpacked, codes) << bits << " bits";
    }
  }
}

}  // namespace
}  // namespace tare::format
