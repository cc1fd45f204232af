#ifndef TARE_CALIB_SIM_OPS_GPU_SUMS_H_
#define TARE_CALIB_SIM_OPS_GPU_SUMS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <map>
#include <optional>

#include "calib/sim/gpu/cuda/passes.h"
#include "calib/sim/ops/codes.h"
#include "models/graph/graph.h"

namespace tare::sim {

// One layer's sums of products on a GPU, from int8 codes and weights to int32.
//
// A dense layer is a product of matrices on the tensor cores, by cuBLAS. Releases of that library
// have refused some shapes and got others wrong, so each shape is first tried against the CPU.
// Tare's own kernel serves one that fails, and all grouped layers.
class GpuSums {
 public:
  struct Packed {
    // Centered codes, in the layout that the kernels read.
    at::Tensor weights;
    int64_t filters = 0;
    // Of the input. The sums include it, and the bias takes it out again.
    int32_t zero_point = 0;
    Rescaling rescaling;
  };

  explicit GpuSums(const Op& op);

  // From centered codes as int8, which are rounded already.
  Packed Pack(const at::Tensor& weights, const Rescaling& rescaling,
              const AffineParams& input) const;
  // Rounds float weights and a bias, and writes the weights' centered codes into `centered` too.
  Packed Round(const at::Tensor& weights, const at::Tensor& bias, const at::Tensor& channel_grids,
               const AffineParams& input, float output_scale, const at::Tensor& centered) const;

  struct Outputs {
    at::Tensor sums;
    at::Tensor codes;
  };

  // Sums, and requantizes to `grid` if there is one. It waits for the GPU only in a trial.
  Outputs Run(const at::Tensor& codes, const Packed& layer,
              const std::optional<AffineParams>& grid);

 private:
  bool IsDense() const { return !by_channel_ && groups_ == 1; }
  at::Tensor NewWeights(const at::Tensor& like) const;
  bool CanMultiply(int64_t rows, const at::Tensor& weights);
  // These two take one run of images, and write its rows.
  void Multiply(const cuda::Sliding& run, const at::Tensor& codes, const Packed& layer,
                const at::Tensor& sums) const;
  void Convolve(const cuda::Sliding& run, const at::Tensor& codes, const Packed& layer,
                const AffineParams& grid, const Outputs& outputs) const;

  bool is_convolution_ = false;
  // Each channel is a group.
  bool by_channel_ = false;
  int32_t groups_ = 1;
  Window2d window_;
  // For each number of rows, whether cuBLAS passed its trial.
  std::map<int64_t, bool> trials_;
};

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_GPU_SUMS_H_
