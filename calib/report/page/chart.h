#ifndef TARE_CALIB_REPORT_PAGE_CHART_H_
#define TARE_CALIB_REPORT_PAGE_CHART_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tare::page {

struct Axis {
  double from = 0;
  double to = 1;
  std::string label;
  enum class Ticks : uint8_t { kAny, kWhole, kNone };
  Ticks ticks = Ticks::kAny;

  // One that holds all of those, with a margin.
  static Axis Around(std::span<const double> values, std::string label = "");
};

// An SVG plot with two linear axes. A `style` is a class of the page's style sheet, and all text is
// escaped here.
class Chart {
 public:
  enum class Size : uint8_t { kLarge, kSmall };

  Chart(Axis x, Axis y, Size size);

  void Line(std::span<const double> xs, std::span<const double> ys, std::string_view style);
  void Dot(double x, double y, std::string_view style, std::string_view tip);
  // Equal steps from `from` to `to`, filled between their lows and highs.
  void Band(double from, double to, std::span<const double> lows, std::span<const double> highs,
            std::string_view style);

  // `description` is for those who cannot see it.
  std::string Svg(std::string_view description) const;

 private:
  double X(double x) const;
  double Y(double y) const;
  std::string Axes() const;

  Axis x_;
  Axis y_;
  // Of the whole, and the edges of the plot in it.
  double width_;
  double height_;
  double left_;
  double bottom_;
  std::string marks_;
};

}  // namespace tare::page

#endif  // TARE_CALIB_REPORT_PAGE_CHART_H_
