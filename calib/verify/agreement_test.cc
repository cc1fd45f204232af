#include "calib/verify/agreement.h"

#include <gtest/gtest.h>

#include <cmath>

namespace tare {
namespace {

TEST(AgreementTest, TellsApartIntegersThatAreOneFloat) {
  EXPECT_EQ(
      CountDifferences(Array::OfIntegers({1}, {1 << 30}), Array::OfIntegers({1}, {(1 << 30) + 1})),
      1);
}

TEST(AgreementTest, ComparesBitsExceptThoseOfNan) {
  EXPECT_EQ(CountDifferences({{2}, {NAN, INFINITY}}, {{2}, {-NAN, INFINITY}}), 0);
  EXPECT_EQ(CountDifferences({{3}, {0.0f, 1, NAN}}, {{3}, {-0.0f, std::nextafter(1.0f, 2.0f), 0}}),
            3);
}

}  // namespace
}  // namespace tare
