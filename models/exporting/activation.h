#ifndef TARE_MODELS_EXPORTING_ACTIVATION_H_
#define TARE_MODELS_EXPORTING_ACTIVATION_H_

#include <cstdint>

#include "sdk/ops/expression.h"

namespace tare::exporting {

// The functions that other formats have operators for, or can make of two.
enum class ActivationKind : uint8_t {
  kOther,
  // clamp(slope * x + shift, bounds)
  kLine,
  kElu,
  kGelu,
  kGeluByTanh,
  kHardSwish,
  kLeakyRelu,
  kSigmoid,
  kSilu,
  kTanh,
};

struct Activation {
  ActivationKind kind = ActivationKind::kOther;
  // Of a line, or of a leaky ReLU's negative side.
  float slope = 1;
  float shift = 0;
  Bounds bounds;
};

// Goes by a table's results, since each exporter spells these functions in its own way.
Activation Recognize(const Expression& function, const AffineParams& input,
                     const AffineParams& output);

}  // namespace tare::exporting

#endif  // TARE_MODELS_EXPORTING_ACTIVATION_H_
