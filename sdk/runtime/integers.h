#ifndef TARE_SDK_RUNTIME_INTEGERS_H_
#define TARE_SDK_RUNTIME_INTEGERS_H_

#include <span>

#include "sdk/base/errors.h"
#include "sdk/runtime/tare.h"

// Between a caller's integers and the floats that hold them.
namespace tare::runtime {

// `elements` are of `type`, which may be TARE_FLOAT32 too, and as many as `held`.
Status WriteIntegers(tare_type type, const void* elements, std::span<float> held);
void ReadIntegers(std::span<const float> held, tare_type type, void* elements);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_INTEGERS_H_
