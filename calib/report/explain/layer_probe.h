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

  // Of those that compute something from quantized values, by the index of their node. It leaves
  // output_error and share out.
  Result<std::map<size_t, LayerError>> MeasureAll();
  // The same with accumulated_db alone, which takes one run.
  Result<std::map<size_t, LayerError>> MeasureAccumulated();

 private:
  const search::Trace& trace_;
  sim::Executor calibrated_;
};

// A rule cannot name a layer that Tare has added.
std::set<std::string> NamesForRules(const Prepared& model);

}  // namespace tare::explain

#endif  // TARE_CALIB_REPORT_EXPLAIN_LAYER_PROBE_H_
