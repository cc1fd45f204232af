#ifndef TARE_CALIB_PTQ_SEARCH_TRACE_H_
#define TARE_CALIB_PTQ_SEARCH_TRACE_H_

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "calib/data/calibration_data.h"
#include "calib/model/prepared.h"
#include "calib/verify/quality/gauge.h"

namespace tare::search {

// Every value of a float run on one batch, so that an experiment with one layer need only run the
// layers after it.
class Trace {
 public:
  // The batch is as large as the recipe's cache holds, and as that many experiments can afford.
  static Result<Trace> Record(Prepared& model, CalibrationData& data, int64_t experiments,
                              int64_t most_calls = 256);

  // Prepared::Reference
  const Graph& reference() const { return reference_; }
  at::Device device() const { return device_; }
  int64_t calls() const { return values_.begin()->second.size(0); }
  const std::map<ValueId, at::Tensor>& values() const { return values_; }

  // The executors below run the reference, or a graph with its nodes and other constants or grids.

  // Runs the nodes from that index on. It takes the earlier values from `changed`, or else from
  // here.
  Result<std::vector<at::Tensor>> RunFrom(sim::Executor& executor, size_t first_node,
                                          std::span<const ValueId> fetches,
                                          sim::Executor::Hooks hooks = {},
                                          const sim::Executor::Feeds& changed = {}) const;
  // The Quality::noise of such a run.
  Result<double> ErrorFrom(sim::Executor& executor, size_t first_node,
                           const sim::Executor::Feeds& changed = {}) const;

 private:
  explicit Trace(Prepared& model) : reference_(model.Reference()), device_(model.device()) {}

  Graph reference_;
  at::Device device_;
  // Of the judged tensors.
  std::vector<at::Tensor> wanted_;
  std::vector<Gauge> gauges_;
  DimSizes sizes_;
  std::map<ValueId, at::Tensor> values_;
};

}  // namespace tare::search

#endif  // TARE_CALIB_PTQ_SEARCH_TRACE_H_
