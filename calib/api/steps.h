// The way from a float model to a file. The commands and PreparedModel both take these steps.
#ifndef TARE_CALIB_API_STEPS_H_
#define TARE_CALIB_API_STEPS_H_

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "calib/api/model_file.h"
#include "calib/base/interface/method_outcome.h"
#include "calib/base/interface/training.h"
#include "calib/data/calibration_data.h"
#include "calib/model/prepared.h"
#include "calib/ptq/repair/repair.h"
#include "calib/qat/supervision.h"

namespace tare {

// Attaches quantizers. `init` is a .tare file to start from, or empty.
Result<std::unique_ptr<Prepared>> PrepareModel(const Graph& float_graph, const Recipe& recipe,
                                               const Registry& registry,
                                               const std::filesystem::path& init,
                                               const Workplace& workplace);

// Makes data be read as the prepared model takes it, which may be as `init` had stored.
void AdoptPreprocessing(const Prepared& prepared, ModelFile& file);

// Keeps as many of the samples as the recipe asks for, and others to measure the result on. It
// drops those at a wrong scale.
Status DrawCalibrationData(const Graph& float_graph, const Recipe& recipe, CalibrationData& data);

// The samples of `data` that a calibration with this recipe is not fitted to. They ascend.
std::vector<int64_t> LeftOutByCalibration(const Graph& float_graph, const Recipe& recipe,
                                          CalibrationData data);

// For a model that is quantized without data: keeps in float what only data could show to be safe.
void AllowForNoData(const Graph& float_graph, Recipe& recipe);

// A few inputs that stand in for data.
Result<CalibrationData> GenerateData(const Graph& float_graph);

// An error if a model that Tare has chosen the precision of misses the floor, or if any is no
// better than a constant.
Status CheckQuality(const Assessment& found, const Recipe& asked, bool is_tares_choice);

// Trains a calibrated model. `mark` is added to the data's fingerprint.
Result<TrainingReport> TrainModel(Prepared& model, Batches& training, Batches& held_out,
                                  const TrainingOptions& options,
                                  const qat::Supervision& supervision = {},
                                  std::string_view mark = {});

// The graph of a file, whose named dimensions default to these sizes of the data.
Result<Graph> FreezeAt(const Graph& calibrated, const Graph& float_graph, const DimSizes& sizes);
// The same for the float model itself.
Result<Graph> FreezeInFloat(const Graph& float_graph, const DimSizes& sizes);

}  // namespace tare

#endif  // TARE_CALIB_API_STEPS_H_
