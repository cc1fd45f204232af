// Comparisons, and the operators of truth values.
#include "models/importing/logic.h"

#include <algorithm>
#include <array>

#include "models/tflite/operators.h"

namespace tare::importing::from_tflite {
namespace {

template <Function kFunction, size_t kFirst = 0>
Result<Tensor> ImportOfTwo(const TfliteNode& node) {
  return Combine(kFunction, node.In(kFirst), node.In(1 - kFirst)).result();
}

Result<Tensor> ImportNotEqual(const TfliteNode& node) {
  return Equal(node.In(0), node.In(1)).Not().result();
}

Result<Tensor> ImportNot(const TfliteNode& node) { return node.In(0).Not().result(); }

Result<Tensor> ImportSelect(const TfliteNode& node) {
  Shape shape = node.input(0).shape;
  // In the first version, a vector chooses whole rows.
  if (node.code == Code::SELECT && shape.size() == 1)
    shape.resize(std::max(node.input(1).rank(), 1), 1);
  return Where(node.In(0).Reshaped(shape), node.In(1), node.In(2)).result();
}

Result<Tensor> ImportWhere(const TfliteNode& node) {
  return Layer(NonZero{}, {node.In(0).To(ElementType::kBool)}).Transposed({1, 0}).result();
}

Result<Tensor> ImportOneHot(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const int64_t depth, node.Int(1));
  return EmitOneHot(node.In(0), depth, node.Options<tflite::OneHotOptions>().axis, node.In(2),
                    node.In(3));
}

constexpr auto kLogicOperators = std::to_array<Operator>({
    {Code::EQUAL, ImportOfTwo<Function::kEqual>, 2, Variable::kAll},
    {Code::GREATER, ImportOfTwo<Function::kLess, 1>, 2, Variable::kAll},
    {Code::GREATER_EQUAL, ImportOfTwo<Function::kLessOrEqual, 1>, 2, Variable::kAll},
    {Code::LESS, ImportOfTwo<Function::kLess>, 2, Variable::kAll},
    {Code::LESS_EQUAL, ImportOfTwo<Function::kLessOrEqual>, 2, Variable::kAll},
    {Code::LOGICAL_AND, ImportOfTwo<Function::kMin>, 2, Variable::kAll},
    {Code::LOGICAL_NOT, ImportNot},
    {Code::LOGICAL_OR, ImportOfTwo<Function::kMax>, 2, Variable::kAll},
    {Code::NOT_EQUAL, ImportNotEqual, 2, Variable::kAll},
    {Code::ONE_HOT, ImportOneHot, 4, Variable::kAllButSecond},
    {Code::SELECT, ImportSelect, 3, Variable::kAll},
    {Code::SELECT_V2, ImportSelect, 3, Variable::kAll},
    {Code::WHERE, ImportWhere},
});

}  // namespace

std::span<const Operator> LogicOperators() { return kLogicOperators; }

}  // namespace tare::importing::from_tflite
