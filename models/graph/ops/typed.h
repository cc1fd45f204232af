#ifndef TARE_MODELS_GRAPH_OPS_TYPED_H_
#define TARE_MODELS_GRAPH_OPS_TYPED_H_

#include <cstdint>
#include <string_view>

#include "models/graph/ops/rule.h"
#include "sdk/arith/function.h"
#include "sdk/arith/integer.h"

// The operators that work on integers and booleans. None takes a quantized tensor. Those with
// several inputs broadcast them as in NumPy.
namespace tare {

// sdk/arith/integer.h says how numbers that do not fit are converted.
struct Cast {
  static constexpr std::string_view kName = "cast";
  static constexpr QuantRule kQuantRule = QuantRule::kFloat;

  ElementType to = ElementType::kFloat32;
};

struct IntegerArithmetic {
  static constexpr std::string_view kName = "integer_arithmetic";
  static constexpr QuantRule kQuantRule = QuantRule::kFloat;

  IntegerFunction function = IntegerFunction::kAdd;
};

// Of two tensors of one type. Its output is boolean.
struct Compare {
  static constexpr std::string_view kName = "compare";
  static constexpr QuantRule kQuantRule = QuantRule::kFloat;

  // One that IsComparison.
  Function function = Function::kEqual;
};

// The second input where the first is true, and elsewhere the third.
struct Select {
  static constexpr std::string_view kName = "select";
  static constexpr QuantRule kQuantRule = QuantRule::kFloat;
};

// The cumulative sum of floats or integers along an axis.
struct Scan {
  static constexpr std::string_view kName = "scan";
  static constexpr QuantRule kQuantRule = QuantRule::kFloat;

  int32_t axis = 0;
  // Each entry is left out of its own sum.
  bool exclusive = false;
  bool reverse = false;
};

Result<Shape> InferShape(const Cast& op, InputShapes inputs);
Result<Shape> InferShape(const IntegerArithmetic& op, InputShapes inputs);
Result<Shape> InferShape(const Compare& op, InputShapes inputs);
Result<Shape> InferShape(const Select& op, InputShapes inputs);
Result<Shape> InferShape(const Scan& op, InputShapes inputs);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_TYPED_H_
