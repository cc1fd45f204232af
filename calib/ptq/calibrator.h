#ifndef TARE_CALIB_PTQ_CALIBRATOR_H_
#define TARE_CALIB_PTQ_CALIBRATOR_H_

#include <cstdint>
#include <memory>
#include <span>

#include "calib/data/dataset.h"
#include "calib/observers/observer.h"
#include "models/graph/graph.h"

namespace tare {

// Post-training quantization: watches a float model run on batches of data, in
// memory that does not grow with their number, then gives it int8 grids.
class Calibrator {
 public:
  static Result<std::unique_ptr<Calibrator>> Create(Graph graph, const ObserverOptions& options);
  virtual ~Calibrator() = default;

  // One array for each input: [calls, ...shape]. `first_samples` has the index in
  // the data of each call's first sample, for errors.
  virtual Status Observe(std::span<const Array> inputs, std::span<const int64_t> first_samples) = 0;

  // The calibrated graph: float constants, with grids and scales that the device
  // can run.
  virtual Result<Graph> Finish() = 0;
};

// The frozen graph of a calibrated one.
Graph Freeze(const Graph& calibrated);

}  // namespace tare

#endif  // TARE_CALIB_PTQ_CALIBRATOR_H_
