#ifndef TARE_TESTS_SUPPORT_ATTENTION_REFERENCE_H_
#define TARE_TESTS_SUPPORT_ATTENTION_REFERENCE_H_

#include "models/graph/op.h"
#include "tests/support/reference_array.h"

namespace tare::reference {

// With `rounds`, the rows are quantized as docs/reference/arithmetic.md says.
Array Attend(const Attention& op, const Inputs& in, bool rounds);

double Element(const TokenPositions& op, const Inputs& in, const Index& at);

}  // namespace tare::reference

#endif  // TARE_TESTS_SUPPORT_ATTENTION_REFERENCE_H_
