#ifndef TARE_MODELS_IMPORTING_WINDOW_H_
#define TARE_MODELS_IMPORTING_WINDOW_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "models/importing/source_node.h"
#include "sdk/arith/window.h"
#include "sdk/base/errors.h"

namespace tare::importing {

// Keeps sums and products of a window's numbers within int32.
inline constexpr int64_t kLargestWindowNumber = 1 << 15;

// Checks a window's sizes, strides, dilations or pads, which `name` names.
Status CheckWindowNumbers(std::string_view name, const Sizes& list, size_t count, int64_t least);

// Pads so that the output has ceil(input / stride) places.
Status PadToSame(const SourceNode& node, const Dim& input, bool odd_goes_after, WindowAxis& axis);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_WINDOW_H_
