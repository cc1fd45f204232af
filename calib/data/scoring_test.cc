#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "calib/base/interface/closeness.h"

namespace tare {
namespace {

// JSON writes any number that is not finite as null, which stands for "equal".
TEST(ClosenessTest, OnlyEqualValuesHaveAnInfiniteSqnr) {
  const struct {
    const char* why;
    std::vector<float> references;
    std::vector<float> values;
    double sqnr_db;
    double cosine;
  } cases[] = {
      {"equal", {1, -INFINITY}, {1, -INFINITY}, INFINITY, 1},
      {"a shared infinity is no error", {10, -INFINITY}, {11, -INFINITY}, 20, 1},
      {"no signal", {0, 0}, {0, 1}, -kMostDb, 0},
      {"an infinity is lost", {1, INFINITY}, {1, 3}, -kMostDb, 0},
      {"NaN", {1, 2}, {1, NAN}, -kMostDb, 0},
  };
  for (const auto& c : cases) {
    Closeness closeness;
    closeness.Add(c.references, c.values);
    EXPECT_DOUBLE_EQ(closeness.SqnrDb(), c.sqnr_db) << c.why;
    EXPECT_DOUBLE_EQ(closeness.Cosine(), c.cosine) << c.why;
  }
}

}  // namespace
}  // namespace tare
