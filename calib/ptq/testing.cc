#include "calib/ptq/testing.h"

#include "calib/engine/feeds.h"
#include "calib/ptq/calibrator.h"
#include "calib/ptq/smoothing.h"

namespace tare {

Result<Graph> Calibrate(const Graph& graph, const Recipe& recipe, std::span<const Array> inputs) {
  TARE_ASSIGN_OR_RETURN(const auto model, Prepared::Create(graph, recipe));
  if (Smoother smoother(*model); smoother.is_needed()) {
    TARE_RETURN_IF_ERROR(smoother.Observe(ToTensors(inputs)));
    TARE_RETURN_IF_ERROR(smoother.Finish());
  }
  Calibrator calibrator(*model);
  TARE_RETURN_IF_ERROR(calibrator.Observe(ToTensors(inputs)));
  TARE_RETURN_IF_ERROR(calibrator.Finish());
  return model->Calibrated();
}

}  // namespace tare
