#include "calib/ptq/source_grids.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "calib/base/messages.h"

namespace tare {

bool HasSourceGrids(const Graph& placed) {
  return std::ranges::any_of(
      placed.values, [](const Value& value) { return value.grid && !value.source_grids.empty(); });
}

Status NoteMovedGrids(Prepared& model) {
  constexpr size_t kMostNamed = 8;
  TARE_RETURN_IF_ERROR(model.Solve());
  size_t count = 0;
  std::vector<std::string> moved;
  for (const Value& value : model.graph().values) {
    const std::span<const AffineParams> grids =
        value.grid ? std::span(&*value.grid, 1) : std::span(value.channel_grids);
    if (grids.empty() || (value.source_grids.empty() && value.grid)) continue;
    ++count;
    const auto is_kept = [](const AffineParams& a, const AffineParams& b) {
      return a.scale == b.scale && a.zero_point == b.zero_point;
    };
    const auto [own, source] = std::ranges::mismatch(grids, value.source_grids, is_kept);
    if (own == grids.end()) continue;
    moved.push_back(
        source == value.source_grids.end()
            ? fmt::format("'{}' (quantized anew)", value.name)
            : fmt::format("'{}' (from {:g} to {:g})", value.name, source->scale, own->scale));
  }
  const size_t kept = count - moved.size();
  moved.resize(std::min(moved.size(), kMostNamed));
  LogNote("the model was quantized already, and {} of {} tensors keep their scales{}{}", kept,
          count, moved.empty() ? "" : "; the recipe or the device's limits moved others, such as ",
          fmt::join(moved, ", "));
  return {};
}

}  // namespace tare
