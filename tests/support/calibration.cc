#include "tests/support/calibration.h"

#include "calib/sim/feeds.h"
#include "calib/ptq/calibration.h"

namespace tare {

Result<Graph> Calibrate(const Graph& graph, const Recipe& recipe, std::span<const Array> inputs) {
  TARE_ASSIGN_OR_RETURN(const auto model, Prepared::Create(graph, recipe));
  StoredCalls data({ToTensors(inputs)});
  TARE_RETURN_IF_ERROR(Calibrate(*model, data).status());
  return model->Calibrated();
}

}  // namespace tare
