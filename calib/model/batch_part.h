#ifndef TARE_CALIB_MODEL_BATCH_PART_H_
#define TARE_CALIB_MODEL_BATCH_PART_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "calib/base/interface/extensions.h"
#include "calib/model/observation.h"

namespace tare {

// What one worker sees of an activation in its part of a batch. Every worker then adds
// all the parts to its observer in the same order, so all choose the same grid.
class BatchPart {
 public:
  // `fresh` is of the kind of that observer, and has seen nothing.
  explicit BatchPart(std::unique_ptr<Observer> fresh);

  void Observe(const Observation& observation);
  // Empty if it saw nothing. It starts afresh.
  std::vector<double> Take();

  // Shows the observer what Take gave on each worker, as one batch. False if all are empty.
  static bool AddAll(std::span<const std::span<const double>> parts, Observer& observer);

 private:
  // Null where the extremes are all that counts.
  std::unique_ptr<Observer> values_;
  std::vector<double> fresh_state_;
  std::optional<Range> extremes_;
};

}  // namespace tare

#endif  // TARE_CALIB_MODEL_BATCH_PART_H_
