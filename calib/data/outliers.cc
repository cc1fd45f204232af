#include "calib/data/outliers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <ranges>
#include <set>

#include "calib/base/messages.h"
#include "models/graph/roles.h"

namespace tare {
namespace {

struct SizedSample {
  double size = 0;
  int64_t index = 0;

  auto operator<=>(const SizedSample&) const = default;
};

double RootMeanSquare(std::span<const float> values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return std::sqrt(sum / static_cast<double>(values.size()));
}

// Loudness may vary widely, but then by degrees. So outliers lie beyond a gap, and are few.
std::vector<SizedSample> BeyondGaps(std::vector<SizedSample> samples) {
  // More would be a rare class.
  const size_t most = std::min(samples.size() / 16, std::max<size_t>(samples.size() / 200, 3));
  constexpr double kGapAbove = 10;
  constexpr double kGapBelow = 50;
  std::ranges::sort(samples);
  size_t above = 0;
  size_t below = 0;
  for (size_t count = 1; count <= most; ++count) {
    const size_t first = samples.size() - count;
    if (samples[first].size > kGapAbove * samples[first - 1].size) above = count;
    if (samples[count].size > kGapBelow * samples[count - 1].size) below = count;
  }
  samples.erase(samples.begin() + static_cast<ptrdiff_t>(below),
                samples.end() - static_cast<ptrdiff_t>(above));
  return samples;
}

void WarnOf(std::span<const SizedSample> outliers, double usual, const std::string& input,
            CalibrationData& data) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> names;
  for (const auto& [size, index] : outliers | std::views::take(kMostNamed)) {
    const std::string source = data.feeder().dataset().SourceOf(index);
    names.push_back(fmt::format("{}{} ({:.3g} times the usual size)", index,
                                source.empty() ? "" : " in " + source, size / usual));
  }
  if (outliers.size() > kMostNamed)
    names.push_back(fmt::format("{} more", outliers.size() - kMostNamed));
  LogWarning(
      "{}: calibration leaves out sample{} {}, in input '{}'; check how {} scaled, or set "
      "calibration.keep_outliers = true in a recipe",
      data.where(), outliers.size() > 1 ? "s" : "", fmt::join(names, ", "), input,
      outliers.size() > 1 ? "they were" : "it was");
}

}  // namespace

Status DropOutliers(const Graph& graph, CalibrationData& data) {
  const std::vector<bool> unquantizable = FindUnquantizable(graph);
  // By input. The pixels of an image file have only one scale.
  std::map<size_t, std::vector<SizedSample>> sizes;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (!graph.inputs[i].preprocessing && !unquantizable[graph.inputs[i].value]) sizes[i];
  }
  // Silence and a bang are both sound, and no step of a stream can be left out.
  const DataLayout& layout = data.feeder().layout();
  if (sizes.empty() || layout.is_sound || layout.has_streams()) return {};
  std::vector<int64_t> all;
  std::ranges::set_union(data.samples(), data.unseen(), std::back_inserter(all));
  for (const std::span<const int64_t> indices : data.feeder().CutIntoBatches(all)) {
    TARE_ASSIGN_OR_RETURN(const std::vector<Array> inputs, data.feeder().ReadInputs(indices));
    for (auto& [input, found] : sizes) {
      const std::span<const float> values = inputs[input].values;
      const size_t length = values.size() / indices.size();
      // The size of so few is a reading, not a scale.
      constexpr size_t kFewestValues = 4;
      if (length < kFewestValues) continue;
      for (size_t i = 0; i < indices.size(); ++i) {
        // Zeros, as of a state at its start, have no scale.
        const double size = RootMeanSquare(values.subspan(i * length, length));
        if (std::isnormal(size)) found.push_back({size, indices[i]});
      }
    }
  }
  std::set<int64_t> dropped;
  for (auto& [input, found] : sizes) {
    const std::vector<SizedSample> outliers = BeyondGaps(found);
    if (outliers.empty()) continue;
    std::ranges::sort(found);
    WarnOf(outliers, found[found.size() / 2].size, graph.inputs[input].name, data);
    for (const SizedSample& outlier : outliers) dropped.insert(outlier.index);
  }
  data.Drop(std::vector(dropped.begin(), dropped.end()));
  return {};
}

}  // namespace tare
