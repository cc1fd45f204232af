#ifndef TARE_CALIB_PTQ_REPAIR_SENSITIVITY_H_
#define TARE_CALIB_PTQ_REPAIR_SENSITIVITY_H_

#include <numeric>
#include <span>
#include <vector>

#include "calib/data/calibration_data.h"
#include "calib/ptq/repair/layers.h"
#include "calib/verify/quality/gauge.h"
#include "models/graph/graph.h"

namespace tare::repair {

// The power of the noise that each rounding in a layer causes in a check, in an arbitrary unit.
struct LayerNoise {
  // For each of the layer's inputs: all roundings since the values were computed.
  std::vector<double> inputs;
  // If the layer quantized its input on each call, whether it does or not.
  double dynamic = 0;
  double weights = 0;

  // Of the roundings that happen in a layer of that precision.
  double Total(const LayerPrecision& precision) const {
    return std::reduce(inputs.begin(), inputs.end(),
                       weights + (precision.is_dynamic ? dynamic : 0));
  }
};

struct Sensitivity {
  // For each check, one for each of DescribeLayers.
  std::vector<std::vector<LayerNoise>> checks;
  // Of all named dimensions, in one call.
  DimSizes sizes;
  int64_t calls = 0;
};

struct ProbedModel {
  // With the constants of the float model, and its quantizers ignored.
  const Graph& reference;
  // The same values and nodes, with the grids and constants whose errors are measured.
  const Graph& calibrated;
  at::Device device;
  // Whether to leave out each channel's mean error, since a bias will take it up.
  bool centres_errors = false;
};

// Measures all layers at once, to first order: the error of a rounding, times the gradient of a
// random projection of the outputs, is what the rounding does to that projection. It takes a few
// samples, unseen ones first, and as long as some ten passes over them.
Result<Sensitivity> MeasureSensitivity(const ProbedModel& model, std::span<const Gauge> gauges,
                                       std::span<const QualityCheck> checks, CalibrationData& data,
                                       int64_t most_calls = 64);

// Scales one check's noise, so that the roundings that happen add up to that much.
void ScaleTo(double total, std::span<const LayerPrecision> precisions,
             std::span<LayerNoise> layers);

// Gives every worker the leader's figures.
void ShareOfLeader(std::span<LayerNoise> layers, WorkerGroup& workers);

}  // namespace tare::repair

#endif  // TARE_CALIB_PTQ_REPAIR_SENSITIVITY_H_
