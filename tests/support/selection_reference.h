#ifndef TARE_TESTS_SUPPORT_SELECTION_REFERENCE_H_
#define TARE_TESTS_SUPPORT_SELECTION_REFERENCE_H_

#include "models/graph/op.h"
#include "tests/support/reference_array.h"

// Naive loops for the operators that select entries by their values.
namespace tare::reference {

// The position of the entry that has as many others before it as `at` says.
double PositionIn(const TopK& op, const Array& x, Index at);

// The whole output, since its size depends on the data.
Array Whole(const NonZero& op, const Inputs& in);
Array Whole(const NonMaxSuppression& op, const Inputs& in);

}  // namespace tare::reference

#endif  // TARE_TESTS_SUPPORT_SELECTION_REFERENCE_H_
