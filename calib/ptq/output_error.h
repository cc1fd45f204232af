#ifndef TARE_CALIB_PTQ_OUTPUT_ERROR_H_
#define TARE_CALIB_PTQ_OUTPUT_ERROR_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "calib/data/calibration_data.h"
#include "models/graph/graph.h"

namespace tare {

// How far a model's results are from the float model's, as one number without a unit. For scores of
// classes or tokens it is the KL divergence of their softmaxes at a temperature of 2. For anything
// else it is the squared error over the variance, as a mean over the parts of the outputs.
class OutputError {
 public:
  explicit OutputError(const Graph& float_graph);

  // The tensors that Add takes, in the float graph or in one that was placed from it.
  std::vector<ValueId> TensorsOf(const Graph& graph) const;

  void Add(std::span<const at::Tensor> wanted, std::span<const at::Tensor> actual);

  bool is_empty() const { return parts_.empty(); }
  double value() const;

 private:
  struct Sums {
    double count = 0;
    double errors = 0;
    // Of the wanted values.
    double values = 0;
    double squares = 0;
  };

  enum class Kind : uint8_t { kClasses, kTokens, kNumbers };

  Kind kind_ = Kind::kNumbers;
  std::vector<Sums> parts_;
};

// That of the exact simulator on some samples. Empty if there are none.
Result<std::optional<double>> MeasureOutputError(const Graph& float_graph, const Graph& calibrated,
                                                 CalibrationData& data, const Selection& samples,
                                                 at::Device device);

}  // namespace tare

#endif  // TARE_CALIB_PTQ_OUTPUT_ERROR_H_
