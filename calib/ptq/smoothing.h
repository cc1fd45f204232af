#ifndef TARE_CALIB_PTQ_SMOOTHING_H_
#define TARE_CALIB_PTQ_SMOOTHING_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <span>

#include "calib/ptq/prepared.h"

namespace tare {

// SmoothQuant (Xiao et al., 2023), on centred inputs. A few channels of a transformer's activations
// are far larger than the rest, and would take the whole grid. Their means go into the biases, and
// part of their size into the weights. In float, nothing changes.
class Smoother {
 public:
  // More samples hardly move a channel's mean and range.
  static constexpr int64_t kSamples = 32;

  // The model must outlive it.
  explicit Smoother(Prepared& model);

  // Whether the model has smoothing layers without their numbers, and no grids yet.
  bool is_needed() const { return !inputs_.empty(); }
  // As Prepared::Run takes them. Every worker must be given the same.
  Status Observe(std::span<const at::Tensor> inputs);
  Status Finish();

  // For each channel.
  struct Statistics {
    at::Tensor lowest;
    at::Tensor highest;
    at::Tensor sum;
    int64_t rows = 0;
  };

 private:
  Prepared& model_;
  // Of the smoothing layers before matrix products.
  std::map<ValueId, Statistics> inputs_;
};

}  // namespace tare

#endif  // TARE_CALIB_PTQ_SMOOTHING_H_
