#ifndef TARE_CALIB_SIM_HYBRID_LAYER_H_
#define TARE_CALIB_SIM_HYBRID_LAYER_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <optional>
#include <span>

#include "calib/sim/ops/byte_sums.h"
#include "calib/sim/ops/gpu_sums.h"
#include "calib/sim/signal.h"
#include "models/graph/graph.h"

namespace tare::sim {

// A layer whose sums of products are exact integers, which it scales in float. An input of more
// than 8 bits is taken apart into two bytes, so that the int8 kernels serve for it too.
class HybridLayer {
 public:
  explicit HybridLayer(const Op& op);

  bool has_weights() const { return scales_.defined(); }
  // `weights` are centered int8 values, no larger than the span of `limits`. `packed_grids` is what
  // PackGrids makes of their channels' grids.
  void SetWeights(const at::Tensor& weights, const AffineParams& limits,
                  const at::Tensor& packed_grids, const at::Tensor& bias);
  void ForgetWeights() { scales_.reset(); }

  // The float result, without a gradient.
  at::Tensor Run(Signal& x);

 private:
  // What the sums are made of: x = 256 * high + low + shift, less the zero point of its grid.
  struct Bytes {
    at::Tensor low;
    at::Tensor high;
    int32_t shift = 0;
    at::Tensor grids;
  };

  Bytes BytesOf(Signal& x) const;
  Bytes Split(const at::Tensor& centered, int32_t zero_point, at::Tensor grids) const;
  at::Tensor Padded(const at::Tensor& x, int32_t value) const;
  OffsetSums SumsOf(const at::Tensor& bytes);
  // Undefined unless one float convolution gives the exact sums of a 16-bit input.
  at::Tensor SumsInFloat(Signal& x) const;

  // A linear layer becomes a 1 x 1 convolution, and a convolution loses its padding.
  Op op_;
  bool is_linear_;
  Window2d window_;
  bool is_dynamic_;
  std::function<OffsetSums(const at::Tensor&)> on_cpu_;
  std::optional<GpuSums> on_gpu_;
  GpuSums::Packed packed_;
  at::Tensor filters_;
  at::Tensor weight_sums_;
  at::Tensor scales_;
  at::Tensor bias_;
};

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_HYBRID_LAYER_H_
