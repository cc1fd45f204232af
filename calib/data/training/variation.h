#ifndef TARE_CALIB_DATA_TRAINING_VARIATION_H_
#define TARE_CALIB_DATA_TRAINING_VARIATION_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>
#include <random>
#include <span>

#include "calib/data/dataset.h"

namespace tare::feed {

// Makes new samples from a batch. They have no labels, so they serve only where the float model
// gives the targets.
class Variation {
 public:
  // Empty if no change is safe for such inputs. Each has the shape of one sample.
  static std::optional<Variation> For(std::span<const DataInput> inputs);

  // Takes and returns [samples, ...the shape of one], on the host.
  at::Tensor Apply(const at::Tensor& samples, std::mt19937_64& random) const;

 private:
  enum class Kind : uint8_t { kColor, kGray, kOther };

  Variation(Kind kind, bool channels_first) : kind_(kind), channels_first_(channels_first) {}

  Kind kind_;
  bool channels_first_;
};

}  // namespace tare::feed

#endif  // TARE_CALIB_DATA_TRAINING_VARIATION_H_
