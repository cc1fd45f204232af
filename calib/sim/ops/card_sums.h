#ifndef TARE_CALIB_SIM_OPS_CARD_SUMS_H_
#define TARE_CALIB_SIM_OPS_CARD_SUMS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "models/graph/graph.h"

namespace tare::sim {

// WeightedSums of centered codes on a card, exactly. cuDNN may choose Winograd's algorithm or
// an FFT, which round, so this multiplies matrices instead.
//
// No setting guarantees that a library adds exactly. So the first input of each shape is
// preceded by a trial against the CPU, which chooses the fastest method that passes.
class CardSums {
 public:
  enum class Method : uint8_t { kFloat32, kFloat64, kOnCpu };

  // No centered code is larger in magnitude than its reach.
  CardSums(Op op, int32_t input_reach, int32_t weight_reach)
      : op_(std::move(op)), input_reach_(input_reach), weight_reach_(weight_reach) {}

  // As float32 or int32. It never waits for the card, except in a trial or for kOnCpu.
  at::Tensor Sum(const at::Tensor& x, const at::Tensor& weights);

 private:
  Method Try(const at::Tensor& x, const at::Tensor& weights) const;
  at::Tensor SumBy(Method method, const at::Tensor& x, const at::Tensor& weights) const;

  Op op_;
  int32_t input_reach_;
  int32_t weight_reach_;
  // By the sizes of the input.
  std::map<std::vector<int64_t>, Method> methods_;
};

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_CARD_SUMS_H_
