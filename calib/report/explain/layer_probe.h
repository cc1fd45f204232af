#ifndef TARE_CALIB_REPORT_EXPLAIN_LAYER_PROBE_H_
#define TARE_CALIB_REPORT_EXPLAIN_LAYER_PROBE_H_

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <map>
#include <set>
#include <string>

#include "calib/base/interface/explanation.h"
#include "calib/ptq/search/trace.h"

namespace tare::explain {

// Measures what rounding does in single layers. A tensor's rounding counts for the layers that read
// it, as a rule's widths do.
class LayerProbe {
 public:
  // The trace must outlive it.
  LayerProbe(const search::Trace& trace, Graph calibrated);

  // Of those that compute something from quantized values, by the index of their node.
  Result<std::map<size_t, LayerError>> MeasureAll();
  // The same with accumulated_db alone, which takes one run.
  Result<std::map<size_t, LayerError>> MeasureAccumulated();

  // The layer's output_error with only its weights rounded, or only its inputs.
  Result<double> ErrorOfWeights(size_t node);
  Result<double> ErrorOfInputs(size_t node);

 private:
  Result<at::Tensor> Alone(sim::Executor& executor, size_t node, bool inputs, bool weights);
  Result<double> OutputErrorWith(size_t node, const at::Tensor& result);

  const search::Trace& trace_;
  sim::Executor in_float_;
  sim::Executor calibrated_;
};

// A rule cannot name a layer that Tare has added.
std::set<std::string> NamesForRules(const Prepared& model);

}  // namespace tare::explain

#endif  // TARE_CALIB_REPORT_EXPLAIN_LAYER_PROBE_H_
