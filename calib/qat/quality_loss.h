#ifndef TARE_CALIB_QAT_QUALITY_LOSS_H_
#define TARE_CALIB_QAT_QUALITY_LOSS_H_

#include <span>
#include <vector>

#include "calib/base/interface/batches.h"
#include "calib/data/compared.h"
#include "calib/model/prepared.h"

namespace tare::qat {

// The loss distill-quality, and the tensors that it looks at.
struct QualityLoss {
  NamedTensors compared;
  Loss loss;
};

// Each of `batches` has the float model's JudgedValues for some calls, on the host. The outputs'
// kinds and sizes are learned from the leader's.
Result<QualityLoss> MakeQualityLoss(const Prepared& model, const OutputKinds& kinds,
                                    std::span<const std::vector<at::Tensor>> batches);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_QUALITY_LOSS_H_
