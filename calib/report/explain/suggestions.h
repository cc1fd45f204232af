#ifndef TARE_CALIB_REPORT_EXPLAIN_SUGGESTIONS_H_
#define TARE_CALIB_REPORT_EXPLAIN_SUGGESTIONS_H_

#include <cstddef>
#include <map>
#include <vector>

#include "calib/model/prepared.h"
#include "calib/ptq/repair/sensitivity.h"
#include "calib/report/explain/layer_probe.h"

namespace tare::explain {

// The few changes that would lessen the error of that check most. There are none for a model at 8
// bits that meets its floor. Both maps are by the index of a node.
std::vector<Suggestion> Suggest(const Prepared& model, const QualityCheck& check,
                                const std::map<size_t, LayerError>& layers,
                                const std::map<size_t, repair::LayerNoise>& shares);

}  // namespace tare::explain

#endif  // TARE_CALIB_REPORT_EXPLAIN_SUGGESTIONS_H_
