#ifndef TARE_CALIB_QAT_PACE_H_
#define TARE_CALIB_QAT_PACE_H_

#include <span>

#include "calib/qat/timetable.h"

namespace tare::qat {

// What the losses so far say of the rest of a run. It follows from them alone, so a run that is
// resumed decides alike.
struct Pace {
  // Of the first learning rates.
  double rate_share = 1;
  // Whether a longer cycle would gain nothing.
  bool has_converged = false;
};

// Both have the start's entry, and one for each epoch that is done. The first has the losses in
// training, whose entry for the start means nothing.
Pace JudgePace(const Timetable& timetable, std::span<const double> losses,
               std::span<const double> held_out_losses);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_PACE_H_
