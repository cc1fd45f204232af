#ifndef TARE_MODELS_GRAPH_OPS_RULE_H_
#define TARE_MODELS_GRAPH_OPS_RULE_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "models/graph/shape.h"
#include "sdk/base/errors.h"

// An operator is plain data with a name, a QuantRule and an InferShape overload.
namespace tare {

// Where an operator's int8 grids come from.
enum class QuantRule : uint8_t {
  // The output has a grid of its own.
  kOwnGrid,
  // Values only move or are compared, so all inputs and the output share a grid.
  kSharedGrid,
  // kOwnGrid, with per-channel weights and an int32 bias: see weighted.h.
  kWeighted,
  // The output holds positions or a size, as int64, whether the input has a grid or not.
  kNoGrid,
  // It has no quantized form, so its activations have no grids.
  kFloat,
};

using InputShapes = std::span<const Shape>;

Status ExpectInputCount(InputShapes inputs, size_t count);
Status ExpectImage(const Shape& input);
Result<Dim> SizeAlong(const Shape& input, int32_t axis);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_RULE_H_
