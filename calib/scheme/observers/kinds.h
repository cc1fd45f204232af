// Tare's own observers need not see the values, which may be on a GPU or with another worker.
#ifndef TARE_CALIB_SCHEME_OBSERVERS_KINDS_H_
#define TARE_CALIB_SCHEME_OBSERVERS_KINDS_H_

#include <span>

#include "calib/base/interface/extensions.h"
#include "calib/scheme/observers/histogram.h"

namespace tare {

// Needs only the extremes, and may be given no values.
class RangeObserver : public Observer {};

// Needs the distribution of the values, and can add up what several have seen.
class MergeableObserver : public Observer {
 public:
  virtual void Add(Histogram counted) = 0;
  // Takes what another of its kind saved, and returns false for anything else.
  virtual bool Merge(std::span<const double> state) = 0;
};

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_OBSERVERS_KINDS_H_
