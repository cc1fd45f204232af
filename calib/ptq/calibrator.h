#ifndef TARE_CALIB_PTQ_CALIBRATOR_H_
#define TARE_CALIB_PTQ_CALIBRATOR_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>
#include <span>

#include "calib/ptq/bias_correction.h"
#include "calib/ptq/prepared.h"

namespace tare {

// Post-training quantization: lets a model's observers watch it run in float, in memory
// that does not grow with the data, then settles its grids.
class Calibrator {
 public:
  explicit Calibrator(Prepared& model);

  // The arguments are those of Prepared::Run.
  Status Observe(std::span<const at::Tensor> inputs, std::span<const int64_t> first_samples = {});
  Status Finish();

 private:
  Prepared& model_;
  std::optional<BiasCorrection> bias_correction_;
};

}  // namespace tare

#endif  // TARE_CALIB_PTQ_CALIBRATOR_H_
