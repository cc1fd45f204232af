#ifndef TARE_CALIB_QAT_OSCILLATION_H_
#define TARE_CALIB_QAT_OSCILLATION_H_

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <cstdint>
#include <map>

#include "calib/model/prepared.h"
#include "calib/qat/checkpoint/checkpoint.h"

namespace tare::qat {

// A weight whose best value lies between two codes flips between them for ever, and the
// others never settle around it. This fixes such a weight at the code that it mostly had
// (Nagel et al., "Overcoming Oscillations in Quantization-Aware Training", 2022).
class OscillationFreezer {
 public:
  // In a shorter run most turns are still progress, and fixing weights does harm.
  static constexpr int64_t kFewestSteps = 300;

  // For the weights of fewer than 8 bits whose quantizer is on. The model must outlive it,
  // and its weights must be mutable.
  explicit OscillationFreezer(Prepared& model);

  // After each step, counted from 0. It moves masters so little that training goes on with the
  // same grids, and so does not mark the model as changed.
  Status Update(int64_t step, int64_t total_steps);

  // The tensors that Update changes in place.
  void Expose(State& state) const;

 private:
  Prepared* model_;
  // By the index of the node: a Track for each weight.
  std::map<size_t, at::Tensor> tracks_;
};

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_OSCILLATION_H_
