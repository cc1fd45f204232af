#ifndef TARE_CALIB_PTQ_CHANNEL_STATISTICS_H_
#define TARE_CALIB_PTQ_CHANNEL_STATISTICS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "calib/model/prepared.h"

namespace tare {

// Of each entry of a tensor's last axis, in float64 on the host.
struct ChannelStatistics {
  at::Tensor lowest;
  at::Tensor highest;
  at::Tensor mean;
  at::Tensor variance;
};

// Gathers those of some values of a model, in float.
class ChannelObserver {
 public:
  // The model must outlive it.
  ChannelObserver(Prepared& model, std::vector<ValueId> values)
      : model_(model), values_(std::move(values)) {}

  // As Prepared::Run takes them. Every worker must be given the same.
  Status Observe(std::span<const at::Tensor> inputs);

  // All workers get the leader's. A value that was empty or not finite is left out: an observer
  // will name the sample.
  std::map<ValueId, ChannelStatistics> Finish();

 private:
  struct Sums {
    // Four rows: the lowest, the highest, the sum and the sum of squares.
    at::Tensor table;
    int64_t count = 0;
  };

  Prepared& model_;
  std::vector<ValueId> values_;
  std::map<ValueId, Sums> sums_;
};

}  // namespace tare

#endif  // TARE_CALIB_PTQ_CHANNEL_STATISTICS_H_
