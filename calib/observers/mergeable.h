#ifndef TARE_CALIB_OBSERVERS_MERGEABLE_H_
#define TARE_CALIB_OBSERVERS_MERGEABLE_H_

#include <span>

#include "calib/api/extensions.h"

namespace tare {

// An observer that needs the values themselves, and can add up what several have seen.
class MergeableObserver : public Observer {
 public:
  // Takes what another of its kind saved, and returns false for anything else.
  virtual bool Merge(std::span<const double> state) = 0;
};

}  // namespace tare

#endif  // TARE_CALIB_OBSERVERS_MERGEABLE_H_
