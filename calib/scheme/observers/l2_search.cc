#include "calib/scheme/observers/l2_search.h"

#include <algorithm>
#include <cmath>

namespace tare {
namespace {

// One end of the window, and the next place inwards that it could take.
class End {
 public:
  End(const Distribution& values, float Range::* side)
      : values_(values),
        side_(side),
        stride_(std::max(1e-5 * (values.count() + values.zeros()), 1.0)),
        next_(values.extremes().*side) {
    Advance();
  }

  float at() const { return at_; }
  // 0 once it has stopped, or has reached zero.
  float move() const { return std::abs(at_ - next_); }
  Range Moved(Range window) const {
    window.*side_ = next_;
    return window;
  }

  void Advance() {
    at_ = next_;
    while (next_ == at_ && at_ != 0) {
      dropped_ += stride_;
      next_ = values_.Without(dropped_, dropped_).*side_;
    }
  }
  void Stop() { next_ = at_; }

 private:
  const Distribution& values_;
  float Range::* const side_;
  const double stride_;
  double dropped_ = 0;
  float at_ = 0;
  float next_;
};

}  // namespace

Range L2Range(const Distribution& values, const GridFormat& format) {
  // A signed symmetric grid reaches as far on both sides, whatever the window.
  const bool mirrored =
      format.kind != GridKind::kUniform && GridFor(values.extremes(), format).zero_point == 0;
  const int32_t cells = format.max - format.min + 1;
  const auto error_of = [&](const Range& window) {
    const double reach = std::max(-window.min, window.max);
    const double from = mirrored ? -reach : window.min;
    const double to = mirrored ? reach : window.max;
    const double cell = std::max((to - from) / cells, 0x1p-100);
    return values.SquaredError({from + cell / 2, cell, cells});
  };

  End low(values, &Range::min);
  End high(values, &Range::max);
  double least = error_of(values.extremes());
  while (true) {
    const Range window{low.at(), high.at()};
    const bool lower = mirrored ? -low.at() > high.at() : low.move() > high.move();
    End& end = lower ? low : high;
    if (end.move() == 0) return window;
    const double error = error_of(end.Moved(window));
    if (error > least) {
      end.Stop();
    } else {
      least = error;
      end.Advance();
    }
  }
}

}  // namespace tare
