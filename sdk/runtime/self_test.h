#ifndef TARE_SDK_RUNTIME_SELF_TEST_H_
#define TARE_SDK_RUNTIME_SELF_TEST_H_

#include "sdk/runtime/program.h"

namespace tare::runtime {

// The model must have a self-test, and its program the default sizes.
Status RunSelfTest(const schema::Model& model, Program& program);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_SELF_TEST_H_
