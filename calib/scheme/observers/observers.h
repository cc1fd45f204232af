// Tare's own observers. docs/internals/algorithms.md defines them, and the registry checks their
// settings.
#ifndef TARE_CALIB_SCHEME_OBSERVERS_OBSERVERS_H_
#define TARE_CALIB_SCHEME_OBSERVERS_OBSERVERS_H_

#include <memory>

#include "calib/base/interface/extensions.h"

namespace tare {

std::unique_ptr<Observer> MinMaxObserver();
std::unique_ptr<Observer> MovingAverageObserver(double rate);
std::unique_ptr<Observer> PassiveObserver(const Range& range);

std::unique_ptr<Observer> PercentileObserver(double percentile);
std::unique_ptr<Observer> MseObserver();
std::unique_ptr<Observer> LpObserver(double power);
std::unique_ptr<Observer> L2Observer();
std::unique_ptr<Observer> KlObserver();

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_OBSERVERS_OBSERVERS_H_
