#ifndef TARE_SDK_RUNTIME_INTEGERS_H_
#define TARE_SDK_RUNTIME_INTEGERS_H_

#include "sdk/base/errors.h"
#include "sdk/runtime/step.h"
#include "sdk/runtime/tare.h"

// Between a caller's numbers, of any tare_type except TARE_INT8, and a tensor of integers.
namespace tare::runtime {

// Refuses a number that the port cannot take.
Status WriteIntegers(tare_type type, const void* elements, const schema::Port& port,
                     const Operand& input);

// Refuses a number that TARE_INT32 cannot hold. TARE_FLOAT32 rounds.
Status ReadIntegers(const Operand& output, tare_type type, void* elements);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_INTEGERS_H_
