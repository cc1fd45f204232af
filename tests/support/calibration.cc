#include "tests/support/calibration.h"

#include "calib/data/call_dataset.h"
#include "calib/ptq/calibration.h"
#include "tests/support/results.h"

namespace tare {

CalibrationData OneBatch(const Graph& graph, std::span<const Array> inputs) {
  const std::vector<std::vector<Array>> batches{{inputs.begin(), inputs.end()}};
  return Must(CalibrationData::Of(graph, MakeMemoryDataset(batches), inputs[0].shape[0], "data"));
}

Result<Graph> Calibrate(const Graph& graph, const Recipe& recipe, std::span<const Array> inputs) {
  TARE_ASSIGN_OR_RETURN(const auto model, Prepared::Create(graph, recipe));
  CalibrationData data = OneBatch(graph, inputs);
  TARE_RETURN_IF_ERROR(Calibrate(*model, data).status());
  return model->Calibrated();
}

}  // namespace tare
