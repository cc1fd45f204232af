#ifndef TARE_CALIB_SIM_OPS_BYTE_SUMS_H_
#define TARE_CALIB_SIM_OPS_BYTE_SUMS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>

#include "models/graph/graph.h"

namespace tare::sim {

// Whole numbers, each too large by the excess of its channel. That is int32, or undefined for 0.
struct OffsetSums {
  at::Tensor values;
  at::Tensor excess;

  // What to add to them in place of an int32 bias.
  at::Tensor Offset(const at::Tensor& bias) const {
    return excess.defined() ? bias.sub(excess) : bias;
  }
};

// A convolution's exact sums on the CPU, by oneDNN's kernels for bytes. They are up to four times
// as fast as those for floats. oneDNN gets neither padding nor a zero point, so that only the
// products are left to it.
class ByteSums {
 public:
  // Whether this CPU is exact for such a layer, and the input large enough to repay the preparing.
  // No centered weight is larger in magnitude than `weight_reach`.
  static bool Suits(const Op& op, const at::Tensor& weights, int32_t weight_reach,
                    const AffineParams& input, at::IntArrayRef sizes);

  // `weights` are centered codes. The sums are fastest for inputs of these sizes.
  ByteSums(const Conv& op, const at::Tensor& weights, const AffineParams& input,
           at::IntArrayRef sizes);

  // Empty if a sum is too large for float32.
  std::optional<OffsetSums> operator()(const at::Tensor& codes) const;

 private:
  at::Tensor ToPaddedBytes(const at::Tensor& codes) const;

  Window2d window_;
  int64_t groups_;
  int64_t depth_;
  AffineParams input_;
  at::Tensor packed_;
  at::Tensor excess_;
};

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_BYTE_SUMS_H_
