#ifndef TARE_MODELS_GRAPH_OPS_INDEXING_H_
#define TARE_MODELS_GRAPH_OPS_INDEXING_H_

#include <cstdint>
#include <string_view>

#include "models/graph/ops/rule.h"

namespace tare {

// The entries along axis 0 of the second input that the first names. Negative indices count from
// the end.
struct Gather {
  static constexpr std::string_view kName = "gather";
  static constexpr QuantRule kQuantRule = QuantRule::kFloat;
};

// The same, from weights [rows, channels], which may have a grid for each row.
struct Embedding {
  static constexpr std::string_view kName = "embedding";
  static constexpr QuantRule kQuantRule = QuantRule::kFloat;
};

// Reads only the size of one axis of its input.
struct Counting {
  static constexpr QuantRule kQuantRule = QuantRule::kNoGrid;
  int32_t axis = 0;
};

// 0, 1, 2 and so on, for each entry along the axis.
struct Positions : Counting {
  static constexpr std::string_view kName = "positions";
};

struct AxisSize : Counting {
  static constexpr std::string_view kName = "axis_size";
};

Result<Shape> InferShape(const Gather& op, InputShapes inputs);
Result<Shape> InferShape(const Embedding& op, InputShapes inputs);
Result<Shape> InferShape(const Positions& op, InputShapes inputs);
Result<Shape> InferShape(const AxisSize& op, InputShapes inputs);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_INDEXING_H_
