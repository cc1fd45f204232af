#ifndef TARE_CALIB_PTQ_CALIBRATOR_H_
#define TARE_CALIB_PTQ_CALIBRATOR_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "calib/model/prepared.h"
#include "calib/ptq/bias_correction.h"

namespace tare {

// Post-training quantization: lets a model's observers watch it run in float, in memory
// that does not grow with the data, then settles its grids.
class Calibrator {
 public:
  // Errors start with `where`.
  explicit Calibrator(Prepared& model, std::string where = "data");

  // `inputs` and `first_samples` are as for Prepared::Run. A GPU works on the batch while the
  // caller reads the next, so an error may come with the next call.
  Status Observe(std::span<const at::Tensor> inputs, std::span<const int64_t> first_samples = {});
  Status Finish();

 private:
  Prepared& model_;
  // Of the last batch.
  gpu::Readback readback_;
  std::string where_;
  std::optional<BiasCorrection> bias_correction_;
};

}  // namespace tare

#endif  // TARE_CALIB_PTQ_CALIBRATOR_H_
