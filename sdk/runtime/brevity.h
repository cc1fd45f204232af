#ifndef TARE_SDK_RUNTIME_BREVITY_H_
#define TARE_SDK_RUNTIME_BREVITY_H_

#include <span>

#include "sdk/runtime/step.h"

namespace tare::runtime {

// Whether a run with tensors of these shapes is over sooner than it can be shared among threads.
#ifdef __x86_64__
bool IsBrief(const schema::Model& model, std::span<const Sizes> shapes);
#else
// Without a board to time, nothing is assumed.
inline bool IsBrief(const schema::Model& /*model*/, std::span<const Sizes> /*shapes*/) {
  return false;
}
#endif

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_BREVITY_H_
