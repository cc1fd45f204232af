#ifndef TARE_SDK_OPS_SIGNATURE_H_
#define TARE_SDK_OPS_SIGNATURE_H_

#include <cstddef>
#include <span>

#include "sdk/arith/element_type.h"
#include "sdk/base/errors.h"
#include "sdk/ops/traits.h"

namespace tare {

// A table may be absent. `extra` inputs follow those that have roles.
Status CheckInputCount(const OpTraits& traits, size_t count, size_t extra = 0);

// The element type of the output, for inputs whose count is right. Real numbers are float32 here,
// however they are quantized. The error says which types the operator does not take.
Result<ElementType> InferType(const OpTraits& traits, std::span<const ElementType> inputs,
                              ElementType stated);

}  // namespace tare

#endif  // TARE_SDK_OPS_SIGNATURE_H_
