#ifndef TARE_SDK_RUNNER_SEQUENCE_H_
#define TARE_SDK_RUNNER_SEQUENCE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "sdk/base/errors.h"
#include "tare/tare_cc.h"

namespace tare::runner {

// The elements of an input or output.
using Elements = std::variant<std::vector<float>, std::vector<int64_t>>;

Elements RoomFor(const tare_tensor& tensor);

// For a context with a key-value cache. Gives the outputs that one run would give from an empty
// cache, but gets them as an app does: from a prompt, and then from single tokens. The context ends
// with the sizes that it had, and no tokens.
Result<std::vector<Elements>> RunSequence(Context& context, std::span<const Elements> inputs);

}  // namespace tare::runner

#endif  // TARE_SDK_RUNNER_SEQUENCE_H_
