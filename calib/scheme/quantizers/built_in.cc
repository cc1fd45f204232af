// The entries that a registry starts with: their names, defaults and valid settings.
#include <fmt/format.h>

#include <limits>

#include "calib/base/interface/extensions.h"
#include "calib/scheme/observers/observers.h"
#include "calib/scheme/quantizers/methods.h"
#include "calib/scheme/quantizers/names.h"
#include "sdk/base/errors.h"

namespace tare {
namespace {

constexpr double kLargestFloat = std::numeric_limits<float>::max();

Result<double> Within(const Settings& settings, const std::string& key, double min, double max) {
  const double value = settings.at(key);
  if (value >= min && value <= max) return value;
  return InvalidArgument(
      fmt::format("'{}' is {}; give a number from {:g} to {:g}", key, value, min, max));
}

Result<bool> Flag(const Settings& settings, const std::string& key) {
  const double value = settings.at(key);
  if (value == 0 || value == 1) return value == 1;
  return InvalidArgument(fmt::format("'{}' is {}; give true (1) or false (0)", key, value));
}

Result<std::unique_ptr<Observer>> MakeMovingAverage(const Settings& settings) {
  TARE_ASSIGN_OR_RETURN(const double rate, Within(settings, "rate", 0, 1));
  return MovingAverageObserver(rate);
}

Result<std::unique_ptr<Observer>> MakePercentile(const Settings& settings) {
  TARE_ASSIGN_OR_RETURN(const double percentile, Within(settings, "percentile", 50, 100));
  return PercentileObserver(percentile);
}

Result<std::unique_ptr<Observer>> MakeLp(const Settings& settings) {
  TARE_ASSIGN_OR_RETURN(const double power, Within(settings, "p", 1, 8));
  return LpObserver(power);
}

Result<std::unique_ptr<Observer>> MakePassive(const Settings& settings) {
  TARE_ASSIGN_OR_RETURN(const double min, Within(settings, "min", -kLargestFloat, kLargestFloat));
  TARE_ASSIGN_OR_RETURN(const double max, Within(settings, "max", -kLargestFloat, kLargestFloat));
  if (min >= max) {
    return InvalidArgument(
        fmt::format("'min' is {} and 'max' is {}; give a 'min' below 'max'", min, max));
  }
  return PassiveObserver({static_cast<float>(min), static_cast<float>(max)});
}

Result<std::unique_ptr<Quantizer>> MakeSte(const Settings& settings, const GridFormat& /*format*/) {
  TARE_ASSIGN_OR_RETURN(const bool masked, Flag(settings, "masked"));
  TARE_ASSIGN_OR_RETURN(const bool learn_scale, Flag(settings, "learn_scale"));
  return SteQuantizer(masked, learn_scale);
}

Result<std::unique_ptr<Quantizer>> MakeLsq(const Settings& settings, const GridFormat& format) {
  TARE_ASSIGN_OR_RETURN(const double margin, Within(settings, "margin", 0, 1));
  TARE_ASSIGN_OR_RETURN(const double gradient_scale,
                        Within(settings, "gradient_scale", 0, kLargestFloat));
  return LsqQuantizer(static_cast<float>(margin), static_cast<float>(gradient_scale), format);
}

// The factory of something that has no settings.
auto Plain(auto make) {
  return [make](const auto&... /*unused*/) { return make(); };
}

}  // namespace

Registry::Registry() {
  observers_["minmax"] = {{}, Plain(MinMaxObserver)};
  observers_["moving-average"] = {{{"rate", 0.01}}, MakeMovingAverage};
  observers_["percentile"] = {{{"percentile", 99.999}}, MakePercentile};
  observers_["mse"] = {{}, Plain(MseObserver)};
  observers_["mae"] = {{}, Plain([] { return LpObserver(1); })};
  observers_["lp"] = {{{"p", 2.4}}, MakeLp};
  observers_["l2"] = {{}, Plain(L2Observer)};
  observers_["kl"] = {{}, Plain(KlObserver)};
  observers_["passive"] = {{{"min", -1}, {"max", 1}}, MakePassive};

  for (const Target target : {Target::kWeights, Target::kActivations}) {
    for (const auto& [name, grid] : GridKindNames()) {
      quantizers_[{target, "ste", grid}] = {{{"masked", 1}, {"learn_scale", 0}}, MakeSte};
      quantizers_[{target, "lsq", grid}] = {{{"margin", 0.5}, {"gradient_scale", 0}}, MakeLsq};
      if (grid != GridKind::kUniform)
        quantizers_[{target, "tqt", grid}] = {{}, Plain(TqtQuantizer)};
    }
  }
}

}  // namespace tare
