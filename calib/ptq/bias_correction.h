#ifndef TARE_CALIB_PTQ_BIAS_CORRECTION_H_
#define TARE_CALIB_PTQ_BIAS_CORRECTION_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <map>
#include <vector>

#include "calib/base/interface/worker_group.h"
#include "calib/sim/parameters.h"
#include "models/graph/graph.h"

namespace tare {

// Rounding errors of weights do not cancel over inputs whose mean is not 0, so
// they shift each output channel. This moves the node's bias back by that shift.
// `parameters` are those of `graph`, and `mean_call` is a batch of one.
void CorrectBias(Graph& graph, const sim::Parameters& parameters, const Node& node,
                 const at::Tensor& mean_call);

// Does that for all layers.
class BiasCorrection {
 public:
  explicit BiasCorrection(const Graph& graph);

  // Takes a batch of any value, and keeps the channel means of those that an
  // operator with weights reads.
  void Observe(ValueId value, const at::Tensor& batch);

  // Adds what the other workers have seen.
  void Share(WorkerGroup& workers);

  // `graph` is the same as before, with grids.
  void Apply(Graph& graph) const;

 private:
  struct Input {
    at::Tensor channel_sums;
    int64_t rows = 0;
    std::vector<int64_t> sizes;
  };

  std::map<ValueId, Input> inputs_;
};

}  // namespace tare

#endif  // TARE_CALIB_PTQ_BIAS_CORRECTION_H_
