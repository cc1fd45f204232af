#include "calib/report/page/plots.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "calib/base/text.h"
#include "calib/report/page/chart.h"
#include "calib/report/page/markup.h"

namespace tare::page {
namespace {

using Numbers = std::vector<double>;

Numbers Column(const Json& rows, const std::string& key) {
  Numbers column;
  for (const Json& row : rows) {
    if (row.contains(key)) column.push_back(row[key]);
  }
  return column;
}

Numbers Joined(Numbers first, const Numbers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Numbers Counting(size_t count, double first) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

std::string Key(std::string_view style, std::string_view text) {
  return fmt::format(R"(<span class="key {}">{}</span> )", style, Escape(text));
}

std::string Figure(const std::string& caption, const Chart& chart, const std::string& description) {
  return fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", caption,
                     chart.Svg(description));
}

std::string Titled(const std::string& name, const std::string& facts) {
  return fmt::format("<b>{}</b>{}", Escape(name), facts);
}

}  // namespace

std::string LayerErrorPlot(const Json& layers) {
  // A layer that is nearly exact would flatten all the others.
  constexpr double kHighestShown = 60;
  constexpr size_t kMostDots = 40;
  const Numbers places = Counting(layers.size(), 1);
  Axis height = Axis::Around(Joined(Column(layers, "alone_db"), Column(layers, "accumulated_db")),
                             "SQNR in dB (higher is better)");
  height.from = std::min(height.from, 0.0);
  height.to = std::min(height.to, kHighestShown);
  Chart chart({0.5, places.back() + 0.5, "layer, in the order of execution", Axis::Ticks::kWhole},
              height, Chart::Size::kLarge);
  for (const auto& [key, style] : {std::pair("alone_db", "first"), {"accumulated_db", "second"}}) {
    const Numbers values = Column(layers, key);
    chart.Line(places, values, style);
    for (size_t i = 0; i < values.size() && values.size() <= kMostDots; ++i) {
      chart.Dot(places[i], values[i], style,
                fmt::format("{}: {:.1f} dB", layers[i]["name"].get<std::string>(), values[i]));
    }
  }
  return Figure(Key("first", "alone") + Key("second", "accumulated"), chart,
                "The SQNR of each layer");
}

std::string SizePlot(const Json& curve) {
  const Json& model = curve["model"];
  const Json& points = curve["points"];
  const bool is_large = model["bytes"] >= 2e6;
  Numbers sizes = Joined(Column(points, "bytes"), {model["bytes"].get<double>()});
  for (double& size : sizes) size /= is_large ? 1e6 : 1e3;
  const Numbers scores = Joined(Column(points, "score"), {model["score"].get<double>()});
  const bool has_float = curve.contains("float_score");
  const Numbers level(has_float ? 2 : 0, curve.value("float_score", 0.0));
  const Axis width = Axis::Around(sizes, is_large ? "file size in MB" : "file size in KB");
  Chart chart(width, Axis::Around(Joined(scores, level), curve["measure"]), Chart::Size::kLarge);
  if (has_float) chart.Line(std::array{width.from, width.to}, level, "level");
  chart.Line(std::span(sizes).first(points.size()), scores, "first");
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Json& point = i < points.size() ? points[i] : model;
    chart.Dot(sizes[i], scores[i], i < points.size() ? "first" : "second",
              fmt::format("{}: {:.4g}", FormatBytes(point["bytes"]), scores[i]));
  }
  return Figure(Key("second", "this model") + Key("first", "other widths, rounded to nearest") +
                    (has_float ? Key("level", "float") : ""),
                chart, "Accuracy against the size of the file");
}

std::string TrainingPlot(const Json& epochs, const std::string& label, const std::string& first,
                         const std::string& second) {
  Chart chart({-0.2, static_cast<double>(epochs.size()) - 0.8, "epoch", Axis::Ticks::kWhole},
              Axis::Around(Joined(Column(epochs, first), Column(epochs, second)), label),
              Chart::Size::kLarge);
  std::string caption;
  for (const auto& [key, style] : {std::pair(first, "first"), {second, "second"}}) {
    const Numbers values = Column(epochs, key);
    if (values.empty()) continue;
    const Numbers places =
        Counting(values.size(), static_cast<double>(epochs.size() - values.size()));
    chart.Line(places, values, style);
    for (size_t i = 0; i < values.size(); ++i)
      chart.Dot(places[i], values[i], style, Short(values[i]));
    std::string words = key;
    std::ranges::replace(words, '_', ' ');
    caption += Key(style, words);
  }
  return Figure(caption, chart, label + " after each epoch");
}

std::string HistogramPlot(const Json& activation) {
  const double lowest = activation["lowest"];
  const double highest = activation["highest"];
  const double grid_min = activation["grid_min"];
  const double grid_max = activation["grid_max"];
  Numbers heights = activation["counts"];
  for (double& height : heights) height = height > 0 ? 0.5 + std::log10(height) : 0;
  const double top = std::ranges::max(heights) * 1.05;
  Chart chart(Axis::Around(std::array{lowest, highest, grid_min, grid_max}),
              {0, top, "", Axis::Ticks::kNone}, Chart::Size::kSmall);
  chart.Band(grid_min, grid_max, std::array{0.0}, std::array{top}, "shade");
  chart.Band(lowest, highest, Numbers(heights.size()), heights, "first");
  for (const double end : {grid_min, grid_max}) {
    chart.Line(std::array{end, end}, std::array{0.0, top}, "second");
  }
  return Figure(Titled(activation["name"],
                       fmt::format("{} bits, {} to {}, {:.2g}% clipped",
                                   activation["bits"].get<int>(), Short(grid_min), Short(grid_max),
                                   100 * activation["clipped"].get<double>())),
                chart, "A histogram, with the range of its grid");
}

std::string WeightPlot(const Json& weights) {
  const Numbers lowest = weights["lowest"];
  const Numbers highest = weights["highest"];
  const Numbers grid_min = weights["grid_min"];
  const Numbers grid_max = weights["grid_max"];
  const double channels = weights["channels"];
  Chart chart({0, channels, "", Axis::Ticks::kWhole},
              Axis::Around(Joined(Joined(lowest, highest), Joined(grid_min, grid_max))),
              Chart::Size::kSmall);
  chart.Band(0, channels, lowest, highest, "second");
  Numbers kept_from;
  Numbers kept_to;
  for (size_t i = 0; i < lowest.size(); ++i) {
    kept_from.push_back(std::clamp(lowest[i], grid_min[i], grid_max[i]));
    kept_to.push_back(std::clamp(highest[i], grid_min[i], grid_max[i]));
  }
  chart.Band(0, channels, grid_min, grid_max, "shade");
  chart.Band(0, channels, kept_from, kept_to, "first");
  return Figure(Titled(weights["layer"], fmt::format("{} bits, {}", weights["bits"].get<int>(),
                                                     FormatCount(weights["channels"], "channel"))),
                chart, "The range of each channel's weights");
}

}  // namespace tare::page
