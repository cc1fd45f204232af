#include "calib/ptq/search/allocation.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/support/results.h"

namespace tare::search {
namespace {

using Lists = std::vector<std::vector<Option>>;

Option Total(const Lists& lists, const std::vector<size_t>& indices) {
  Option total;
  for (size_t i = 0; i < lists.size(); ++i) {
    total = {total.bytes + lists[i][indices[i]].bytes, total.error + lists[i][indices[i]].error};
  }
  return total;
}

TEST(AllocationTest, FindsTheTwoBestOfAllAssignments) {
  constexpr size_t kLayers = 5;
  constexpr size_t kWidths = 4;
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    Lists lists(kLayers);
    for (std::vector<Option>& options : lists) {
      const auto weights = static_cast<int64_t>(1 + random() % 1'000'000);
      double error = std::pow(10.0, -static_cast<double>(random() % 4));
      for (int64_t bits = 2; options.size() < kWidths; ++bits) {
        options.push_back({weights * bits, error /= static_cast<double>(2 + random() % 4)});
      }
    }
    // Exactly the size of one assignment.
    const int64_t budget = Total(lists, std::vector<size_t>(kLayers, 1)).bytes;
    std::vector<double> errors;
    for (size_t code = 0; code < 1 << (2 * kLayers); ++code) {
      std::vector<size_t> indices;
      for (size_t i = 0; i < kLayers; ++i) indices.push_back((code >> (2 * i)) % kWidths);
      if (Total(lists, indices).bytes <= budget) errors.push_back(Total(lists, indices).error);
    }
    std::ranges::sort(errors);

    std::vector<std::vector<size_t>> found;
    for (size_t rank = 0; rank < 2; ++rank) {
      found.push_back(Must(Allocate(lists, budget, found)).value());
      EXPECT_LE(Total(lists, found.back()).bytes, budget);
      EXPECT_NEAR(Total(lists, found.back()).error, errors[rank], 1e-5 * errors[rank]);
    }
  }
}

TEST(AllocationTest, FindsNothingOneByteShortOfTheSmallest) {
  const Lists lists{{{50'000'000, 1}, {90'000'000, 0}}, {{7, 1}, {9, 0}}};
  EXPECT_EQ(Must(Allocate(lists, 50'000'006)), std::nullopt);
  EXPECT_EQ(Must(Allocate(lists, 50'000'007)), std::vector<size_t>(2));
}

}  // namespace
}  // namespace tare::search
