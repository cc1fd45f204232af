#ifndef TARE_TESTS_SUPPORT_RECURRENT_REFERENCE_H_
#define TARE_TESTS_SUPPORT_RECURRENT_REFERENCE_H_

#include "models/graph/op.h"
#include "tests/support/reference_array.h"

namespace tare::reference {

// The whole output, since each step needs the one before.
Array Whole(const Recurrent& op, const Inputs& in);

}  // namespace tare::reference

#endif  // TARE_TESTS_SUPPORT_RECURRENT_REFERENCE_H_
