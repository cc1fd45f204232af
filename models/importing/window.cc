#include "models/importing/window.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tare::importing {
Status CheckWindowNumbers(std::string_view name, const Sizes& list, size_t count, int64_t least) {
  const auto fits = [&](int64_t number) {
    return number >= least && number <= kLargestWindowNumber;
  };
  if (list.size() == count && std::ranges::all_of(list, fits)) return {};
  return InvalidModel(fmt::format("its {} {} must be {} numbers from {} to {}", name, list, count,
                                  least, kLargestWindowNumber));
}

Status PadToSame(const SourceNode& node, const Dim& input, bool odd_goes_after, WindowAxis& axis) {
  if (axis.stride > 1 && axis.size > 1 && !input.is_static()) {
    return node.NeedsSizes("SAME padding with a stride", {input});
  }
  const int64_t last_step = ((input.factor() - 1) % axis.stride) + 1;
  const auto total = static_cast<int32_t>(std::max<int64_t>(axis.Extent() - last_step, 0));
  axis.pad_before = odd_goes_after ? total / 2 : total - (total / 2);
  axis.pad_after = total - axis.pad_before;
  return {};
}

}  // namespace tare::importing
