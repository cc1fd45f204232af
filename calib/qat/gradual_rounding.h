#ifndef TARE_CALIB_QAT_GRADUAL_ROUNDING_H_
#define TARE_CALIB_QAT_GRADUAL_ROUNDING_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "calib/model/hardening.h"
#include "calib/model/prepared.h"
#include "calib/qat/checkpoint/checkpoint.h"

namespace tare::qat {

// training.weight_rounding = "gradual". A straight-through gradient pushes every weight to the edge
// of its cell, and so undoes codes that were learned. Here narrow weights train as real numbers
// within their grids, until Hardening has fixed them all.
class GradualRounding {
 public:
  // It does nothing unless the model's recipe asks for it. The model must outlive it.
  explicit GradualRounding(Prepared& model);

  // Switches the quantizers of those weights. They start on, and are off only within a step.
  void SetQuantizers(bool on);
  // Call this after each step.
  void Update(int64_t steps_done, int64_t total_steps);

  // The tensors that Update changes in place.
  void Expose(State& state) const;

 private:
  Prepared* model_;
  std::vector<TensorQuantizer*> quantizers_;
  // By the index of their node.
  std::map<size_t, Hardening> layers_;
};

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_GRADUAL_ROUNDING_H_
