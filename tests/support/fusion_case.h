// A convolution with its activation, for tests and benchmarks, and what it must compute.
#ifndef TARE_TESTS_SUPPORT_FUSION_CASE_H_
#define TARE_TESTS_SUPPORT_FUSION_CASE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "tests/support/draft.h"

namespace tare::test {

struct ConvShape {
  const char* name;
  // The input is [batch, side, side, inputs], and is padded to keep its size.
  int32_t side;
  int32_t inputs;
  int32_t outputs;
  int32_t window = 1;
  int32_t groups = 1;
  int32_t dilation = 1;
};

// A table, or a PRelu with one slope, with one for each channel, or with one for each column.
enum class Follower : uint8_t { kTable, kOneSlope, kChannelSlopes, kColumnSlopes };

// Its constants are random, but the same each time.
class FusionCase {
 public:
  FusionCase(const ConvShape& shape, Follower follower);

  // From "x" through the nodes "conv" and "activation" to "y". Its dimension is "batch".
  draft::Draft Model() const;

  // Each node by a naive loop over its formula.
  std::vector<int8_t> Convolve(std::span<const int8_t> x) const;
  std::vector<int8_t> Activate(std::vector<int8_t> values) const;

 private:
  ConvShape shape_;
  Follower follower_;
  std::vector<int8_t> weights_;
  std::vector<int32_t> bias_;
  float weight_scale_;
  // The table or the slopes.
  std::vector<int8_t> operand_;
};

// From -127 to 127.
std::vector<int8_t> RandomValues(size_t count, uint32_t seed);

}  // namespace tare::test

#endif  // TARE_TESTS_SUPPORT_FUSION_CASE_H_
