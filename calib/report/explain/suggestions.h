#ifndef TARE_CALIB_REPORT_EXPLAIN_SUGGESTIONS_H_
#define TARE_CALIB_REPORT_EXPLAIN_SUGGESTIONS_H_

#include <cstddef>
#include <map>
#include <vector>

#include "calib/model/prepared.h"
#include "calib/report/explain/layer_probe.h"

namespace tare::explain {

// The three changes to the model's recipe that are most likely to help, the best first.
Result<std::vector<Suggestion>> Suggest(const Prepared& model,
                                        const std::map<size_t, LayerError>& layers,
                                        LayerProbe& probe);

}  // namespace tare::explain

#endif  // TARE_CALIB_REPORT_EXPLAIN_SUGGESTIONS_H_
