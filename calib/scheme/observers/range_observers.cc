// The observers that hold nothing but a range.
#include "calib/scheme/observers/kinds.h"
#include "calib/scheme/observers/observers.h"
#include "calib/scheme/observers/saved_state.h"

namespace tare {
namespace {

class MinMax : public RangeObserver {
 public:
  void Observe(std::span<const float> /*values*/, const Range& extremes) override {
    range_.Include(extremes);
  }
  Range Choose(const GridFormat& /*format*/) const override { return range_; }

  std::vector<double> Save() const override { return {range_.min, range_.max}; }
  bool Restore(std::span<const double> state) override {
    if (state.size() != 2 || !IsRange(state[0], state[1])) return false;
    range_ = {static_cast<float>(state[0]), static_cast<float>(state[1])};
    return true;
  }

 private:
  Range range_;
};

class MovingAverage : public RangeObserver {
 public:
  explicit MovingAverage(double rate) : rate_(rate) {}

  void Observe(std::span<const float> /*values*/, const Range& extremes) override {
    Range batch;
    batch.Include(extremes);
    const double rate = started_ ? rate_ : 1;
    for (float Range::* end : {&Range::min, &Range::max}) {
      range_.*end = static_cast<float>(range_.*end + rate * (double{batch.*end} - range_.*end));
    }
    started_ = true;
  }
  Range Choose(const GridFormat& /*format*/) const override { return range_; }

  std::vector<double> Save() const override {
    return {range_.min, range_.max, static_cast<double>(started_)};
  }
  bool Restore(std::span<const double> state) override {
    if (state.size() != 3 || !IsRange(state[0], state[1])) return false;
    const bool fresh = state[0] == 0 && state[1] == 0 && state[2] == 0;
    if (!fresh && state[2] != 1) return false;
    range_ = {static_cast<float>(state[0]), static_cast<float>(state[1])};
    started_ = !fresh;
    return true;
  }

 private:
  double rate_;
  Range range_;
  bool started_ = false;
};

class Passive : public RangeObserver {
 public:
  explicit Passive(const Range& range) { range_.Include(range); }

  void Observe(std::span<const float> /*values*/, const Range& /*extremes*/) override {}
  Range Choose(const GridFormat& /*format*/) const override { return range_; }

  std::vector<double> Save() const override { return {}; }
  bool Restore(std::span<const double> state) override { return state.empty(); }

 private:
  Range range_;
};

}  // namespace

std::unique_ptr<Observer> MinMaxObserver() { return std::make_unique<MinMax>(); }

std::unique_ptr<Observer> MovingAverageObserver(double rate) {
  return std::make_unique<MovingAverage>(rate);
}

std::unique_ptr<Observer> PassiveObserver(const Range& range) {
  return std::make_unique<Passive>(range);
}

}  // namespace tare
