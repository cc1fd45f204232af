#ifndef TARE_MODELS_GRAPH_OPS_ELEMENTWISE_H_
#define TARE_MODELS_GRAPH_OPS_ELEMENTWISE_H_

#include <cstdint>
#include <string_view>

#include "models/graph/expression.h"
#include "models/graph/ops/rule.h"
#include "sdk/arith/affine.h"

namespace tare {

// Two tensors, broadcast as in NumPy. Either may be a constant.
struct Binary {
  static constexpr QuantRule kQuantRule = QuantRule::kOwnGrid;

  Bounds bounds;
};

struct Add : Binary {
  static constexpr std::string_view kName = "add";
};

struct Subtract : Binary {
  static constexpr std::string_view kName = "subtract";
};

struct Multiply : Binary {
  static constexpr std::string_view kName = "multiply";
};

struct Minimum : Binary {
  static constexpr std::string_view kName = "minimum";
};

struct Maximum : Binary {
  static constexpr std::string_view kName = "maximum";
};

// The first input, times the second where the first is negative.
struct PRelu : Binary {
  static constexpr std::string_view kName = "prelu";
};

// A function of two numbers that has no integer form: a quotient, a power, a comparison or a
// choice.
struct Pairwise : Binary {
  static constexpr std::string_view kName = "pairwise";
  static constexpr QuantRule kQuantRule = QuantRule::kFloat;
  Function function = Function::kDivide;
};

// Any function of one tensor, element by element. Freezing adds a second input:
// the 256 int8 results, for the codes from -128 up.
struct Table {
  static constexpr std::string_view kName = "table";
  static constexpr QuantRule kQuantRule = QuantRule::kOwnGrid;

  Expression expression;
};

// Quantizes a float tensor, or dequantizes one that has a grid: the border of the
// layers that stay in float.
struct Convert {
  static constexpr std::string_view kName = "convert";
  static constexpr QuantRule kQuantRule = QuantRule::kOwnGrid;
};

Result<Shape> InferShape(const Binary& op, InputShapes inputs);
Result<Shape> InferShape(const Table& op, InputShapes inputs);
Result<Shape> InferShape(const Convert& op, InputShapes inputs);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_ELEMENTWISE_H_
