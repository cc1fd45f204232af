#ifndef TARE_TESTS_CONFORMANCE_COMPOUND_DRAWS_H_
#define TARE_TESTS_CONFORMANCE_COMPOUND_DRAWS_H_

#include "tests/conformance/random_graph.h"

// The rows of the table that are several layers.
namespace tare::conformance {

// Operators that importers make of others.
ValueId DrawConvTranspose(RandomGraph& random, ValueId x);
ValueId DrawDepthToSpace(RandomGraph& random, ValueId x);
ValueId DrawSpaceToDepth(RandomGraph& random, ValueId x);

// Operators whose size depends on the data, with layers that give their result a fixed one.
ValueId DrawNonZero(RandomGraph& random, ValueId x);
ValueId DrawNonMaxSuppression(RandomGraph& random, ValueId scores);

// These two need a mask.
ValueId DrawAttention(RandomGraph& random, ValueId queries);
ValueId DrawTokenPositions(RandomGraph& random, ValueId x);

}  // namespace tare::conformance

#endif  // TARE_TESTS_CONFORMANCE_COMPOUND_DRAWS_H_
