#ifndef TARE_CALIB_MODEL_OBSERVATION_H_
#define TARE_CALIB_MODEL_OBSERVATION_H_

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "calib/base/interface/extensions.h"

namespace tare {

// What observers get to know of a tensor. Of one on a GPU, no more comes to the host than
// they need.
class Observation {
 public:
  // The tensors that the host must fetch. There is one observer of that kind, or one for each
  // entry of axis 0.
  static std::vector<at::Tensor> Summarize(const at::Tensor& values, const Observer& kind,
                                           size_t observers);

  // From those tensors, on the host.
  Observation(std::span<const at::Tensor> summary, size_t observers);

  // The first entry of axis 0 that holds a NaN or an infinity.
  std::optional<int64_t> FirstNotFinite() const;

  // These two are for the observer of that index.
  Range Extremes(size_t index) const;
  void ShowTo(Observer& observer, size_t index) const;

 private:
  // [rows, 2]: a row for each entry of axis 0, or one for all.
  at::Tensor extremes_;
  // The values, the counts of their histogram, or nothing.
  at::Tensor detail_;
  size_t observers_;
};

}  // namespace tare

#endif  // TARE_CALIB_MODEL_OBSERVATION_H_
