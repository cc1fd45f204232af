#ifndef TARE_TESTS_CONFORMANCE_TABLE_H_
#define TARE_TESTS_CONFORMANCE_TABLE_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "tests/conformance/random_graph.h"

namespace tare::conformance {

// A way to draw one operator.
struct Row {
  std::string_view name;
  // Of the input that it takes.
  int32_t min_rank;
  int32_t max_rank;
  // Appends the operator on `x`, and returns its output.
  ValueId (*draw)(RandomGraph& random, ValueId x);
  // Whether `x` holds integers or booleans, rather than real numbers.
  bool takes_integers = false;
};

// Every operator has at least one row, or a test fails. Convert needs none: it
// appears around the layers that are kept in float.
std::span<const Row> Rows();

// A graph of that operator alone.
RandomGraph DrawOperator(const Row& row, uint32_t seed);

}  // namespace tare::conformance

#endif  // TARE_TESTS_CONFORMANCE_TABLE_H_
