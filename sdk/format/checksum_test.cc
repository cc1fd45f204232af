#include "sdk/format/checksum.h"

#include <gtest/gtest.h>

#include <vector>

namespace tare::format {
namespace {

// The hashes are those of the xxHash library. The lengths take each path.
TEST(Xxh64Test, MatchesTheReferenceImplementation) {
  const struct {
    size_t length;
    uint64_t seed;
    uint64_t want;
  } cases[] = {
      {0, 0x0, 0xef46db3751d8e999},  {3, 0x0, 0x22c08528601d4f27},
      {4, 0x1, 0x76c235e6330f623d},  {31, 0x0, 0xe4a0e629e519a4ae},
      {32, 0x0, 0xcc6b8aaada790b2d}, {111, 0x123456789abcdef, 0x2aaae861e243fe7},
  };
  for (const auto& c : cases) {
    std::vector<std::byte> bytes(c.length);
    for (size_t i = 0; i < c.length; ++i) bytes[i] = static_cast<std::byte>(i * 37 + 11);
    EXPECT_EQ(Xxh64(bytes, c.seed), c.want) << c.length << " bytes";
  }
}

}  // namespace
}  // namespace tare::format
