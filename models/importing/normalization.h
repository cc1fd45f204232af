#ifndef TARE_MODELS_IMPORTING_NORMALIZATION_H_
#define TARE_MODELS_IMPORTING_NORMALIZATION_H_

#include <cstdint>

#include "models/importing/symbol.h"

namespace tare::importing {

// Divides the entries from an axis on by their deviation, or by their root mean square.
Symbol Normalized(const Symbol& x, int32_t first_axis, float epsilon, bool centers = true);

// x / (bias + alpha * sum)^beta, where the sum is of the squares of so many channels before and
// after.
struct LocalResponse {
  int64_t before;
  int64_t after;
  float bias;
  float alpha;
  float beta;
};

// Over the last axis.
Result<Tensor> EmitLocalResponse(SourceNode node, const Tensor& x, const LocalResponse& response);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_NORMALIZATION_H_
