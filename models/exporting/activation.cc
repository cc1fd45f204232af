#include "models/exporting/activation.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "models/importing/activation.h"

namespace tare::exporting {
namespace {

namespace formulas = importing::formulas;

struct Point {
  double x;
  double y;
};

// The line through the first and the last of the points that are not at the extremes.
Activation FitLine(std::vector<Point> points) {
  const auto [lowest, highest] = std::ranges::minmax(points, {}, &Point::y);
  std::erase_if(points,
                [&](const Point& point) { return point.y == lowest.y || point.y == highest.y; });
  if (points.size() < 2) return {};
  const double slope = (points.back().y - points[0].y) / (points.back().x - points[0].x);
  return {ActivationKind::kLine,
          static_cast<float>(slope),
          static_cast<float>(points[0].y - (slope * points[0].x)),
          {static_cast<float>(lowest.y), static_cast<float>(highest.y)}};
}

}  // namespace

Activation Recognize(const Expression& function, const AffineParams& input,
                     const AffineParams& output) {
  using enum ActivationKind;
  if (const std::optional<Bounds> clamp = function.AsClamp())
    return {.kind = kLine, .bounds = *clamp};
  std::vector<Point> points;
  for (int32_t code = input.min; code <= input.max; ++code) {
    const double x = Dequantize(code, input);
    points.push_back({x, function(x)});
    if (!std::isfinite(points.back().y)) return {};
  }
  const auto matches = [&](const Expression& known) {
    constexpr double kShareOfStep = 0.01;
    return std::ranges::all_of(points, [&](const Point& point) {
      return std::abs(known(point.x) - point.y) <= kShareOfStep * output.scale;
    });
  };
  const Expression x;
  if (const Activation line = FitLine(points);
      line.kind == kLine && line.slope != 0 &&
      matches(Clamp((x * line.slope) + line.shift, line.bounds))) {
    return line;
  }
  const auto slope = static_cast<float>(-function(-1));
  const Expression sigmoid = Apply(Function::kSigmoid, x);
  for (const auto& [kind, known] : {std::pair{kLeakyRelu, formulas::LeakyRelu(slope)},
                                    {kHardSwish, formulas::HardSwish()},
                                    {kSigmoid, sigmoid},
                                    {kSilu, x * sigmoid},
                                    {kTanh, Apply(Function::kTanh, x)},
                                    {kElu, formulas::Elu(1)},
                                    {kGelu, formulas::Gelu(/*by_tanh=*/false)},
                                    {kGeluByTanh, formulas::Gelu(/*by_tanh=*/true)}}) {
    // Integer kernels take only such slopes.
    if (matches(known) && (kind != kLeakyRelu || (slope > 0 && slope < 1))) return {kind, slope};
  }
  return {};
}

}  // namespace tare::exporting
