#include "calib/ptq/testing.h"

#include "calib/engine/feeds.h"
#include "calib/ptq/calibrator.h"

namespace tare {

Result<Graph> Calibrate(const Graph& graph, const Recipe& recipe, std::span<const Array> inputs) {
  TARE_ASSIGN_OR_RETURN(const auto model, Prepared::Create(graph, recipe));
  Calibrator calibrator(*model);
  TARE_RETURN_IF_ERROR(calibrator.Observe(ToTensors(inputs)));
  TARE_RETURN_IF_ERROR(calibrator.Finish());
  return model->Calibrated();
}

}  // namespace tare
