#include "calib/report/page/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "calib/report/page/markup.h"

namespace tare::page {
namespace {

// Above the plot, and to its right.
constexpr double kMargin = 10;

// Multiples of 1, 2 or 5 times a power of ten: about that many.
std::vector<double> TicksOf(const Axis& axis, double count) {
  if (axis.ticks == Axis::Ticks::kNone) return {};
  const double rough = (axis.to - axis.from) / count;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  double step = power * (rough > 7 * power     ? 10
                         : rough > 3 * power   ? 5
                         : rough > 1.4 * power ? 2
                                               : 1);
  if (axis.ticks == Axis::Ticks::kWhole) step = std::max(step, 1.0);
  std::vector<double> ticks;
  const double first = std::ceil(axis.from / step);
  for (int i = 0; i <= 2 * count && (first + i) * step <= axis.to; ++i) {
    ticks.push_back((first + i) * step + 0.0);
  }
  return ticks;
}

Axis WithLength(Axis axis) {
  if (!(axis.to > axis.from)) axis.to = axis.from + std::max(std::abs(axis.from), 1.0);
  return axis;
}

}  // namespace

Axis Axis::Around(std::span<const double> values, std::string label) {
  if (values.empty()) return {.label = std::move(label)};
  const auto [lowest, highest] = std::ranges::minmax(values);
  const double margin = highest > lowest ? 0.06 * (highest - lowest) : 0.06 * std::abs(highest);
  return {lowest - margin, highest + margin, std::move(label)};
}

Chart::Chart(Axis x, Axis y, Size size)
    : x_(WithLength(std::move(x))),
      y_(WithLength(std::move(y))),
      width_(size == Size::kLarge ? 420 : 250),
      height_(size == Size::kLarge ? 250 : 120),
      left_((y_.ticks == Axis::Ticks::kNone ? kMargin : 46) + (y_.label.empty() ? 0 : 14)),
      bottom_(height_ - (x_.label.empty() ? 20 : 38)) {}

double Chart::X(double x) const {
  return left_ + (x - x_.from) / (x_.to - x_.from) * (width_ - kMargin - left_);
}

double Chart::Y(double y) const {
  return bottom_ - std::clamp((y - y_.from) / (y_.to - y_.from), 0.0, 1.0) * (bottom_ - kMargin);
}

void Chart::Line(std::span<const double> xs, std::span<const double> ys, std::string_view style) {
  marks_ += fmt::format(R"(<polyline class="line {}" points=")", style);
  for (size_t i = 0; i < xs.size(); ++i)
    marks_ += fmt::format("{:.1f},{:.1f} ", X(xs[i]), Y(ys[i]));
  marks_ += R"("/>)";
}

void Chart::Dot(double x, double y, std::string_view style, std::string_view tip) {
  marks_ += fmt::format(
      R"(<circle class="dot {}" cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{}</title></circle>)", style,
      X(x), Y(y), Escape(tip));
}

void Chart::Band(double from, double to, std::span<const double> lows,
                 std::span<const double> highs, std::string_view style) {
  const auto edge = [&](size_t i) {
    return X(from + (to - from) * static_cast<double>(i) / static_cast<double>(highs.size()));
  };
  marks_ += fmt::format(R"(<path class="band {}" d="M{:.1f} {:.0f})", style, edge(0), Y(lows[0]));
  for (size_t i = 0; i < highs.size(); ++i)
    marks_ += fmt::format("V{:.0f}H{:.1f}", Y(highs[i]), edge(i + 1));
  for (size_t i = lows.size(); i-- > 0;)
    marks_ += fmt::format("V{:.0f}H{:.1f}", Y(lows[i]), edge(i));
  marks_ += R"(Z"/>)";
}

std::string Chart::Axes() const {
  const bool is_large = height_ > 200;
  std::string svg;
  for (const double tick : TicksOf(y_, is_large ? 5 : 3)) {
    svg += fmt::format(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/>)"
                       R"(<text x="{3}" y="{4:.1f}" text-anchor="end">{5:.4g}</text>)",
                       left_, Y(tick), width_ - kMargin, left_ - 5, Y(tick) + 4, tick);
  }
  for (const double tick : TicksOf(x_, is_large ? 5 : 3.5)) {
    svg += fmt::format(R"(<path class="axis" d="M{0:.1f} {1}v4"/>)"
                       R"(<text x="{0:.1f}" y="{2}" text-anchor="middle">{3:.5g}</text>)",
                       X(tick), bottom_, bottom_ + 16, tick);
  }
  svg += fmt::format(R"(<path class="axis" d="M{} {}H{}"/>)", left_, bottom_, width_ - kMargin);
  if (!x_.label.empty()) {
    svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)",
                       (left_ + width_) / 2, height_ - 4, Escape(x_.label));
  }
  if (!y_.label.empty()) {
    svg += fmt::format(
        R"svg(<text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
        bottom_ / 2, Escape(y_.label));
  }
  return svg;
}

std::string Chart::Svg(std::string_view description) const {
  return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}{}</svg>)", width_,
                     height_, Escape(description), Axes(), marks_);
}

}  // namespace tare::page
