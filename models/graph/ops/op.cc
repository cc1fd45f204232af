#include "models/graph/ops/op.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare {

bool IsElementwise(const Op& op) {
  return As<Binary>(op) != nullptr || As<Table>(op) != nullptr || As<Convert>(op) != nullptr ||
         As<Cast>(op) != nullptr || As<IntegerArithmetic>(op) != nullptr ||
         As<Compare>(op) != nullptr || As<Select>(op) != nullptr;
}

Result<ElementType> InferType(const Op& op, std::span<const ElementType> inputs) {
  using enum ElementType;
  if (const auto* cast = As<Cast>(op)) return cast->to;
  if (RuleOf(op) == QuantRule::kNoGrid) return kInt64;
  const bool selects = As<Select>(op) != nullptr;
  if (selects || As<Gather>(op) != nullptr || As<Embedding>(op) != nullptr) {
    if (selects ? inputs[0] != kBool : inputs[0] == kFloat32) {
      return InvalidModel(
          fmt::format("its {} cannot be {}", selects ? "condition" : "indices", NameOf(inputs[0])));
    }
    inputs = inputs.subspan(1);
  }
  const ElementType type = inputs[0];
  for (const ElementType other : inputs) {
    if (other != type)
      return InvalidModel(fmt::format("it mixes {} and {}", NameOf(type), NameOf(other)));
  }
  if (As<Compare>(op) != nullptr) return kBool;
  const bool moves = RuleOf(op) == QuantRule::kSharedGrid && As<MaxPool>(op) == nullptr;
  const bool takes_any = moves || selects || As<Gather>(op) != nullptr ||
                         As<Reduce>(op) != nullptr || As<Scan>(op) != nullptr;
  if (takes_any || (type != kFloat32) == (As<IntegerArithmetic>(op) != nullptr)) return type;
  return Unsupported(fmt::format("it is not supported on {}; cast its inputs first", NameOf(type)));
}

std::vector<Dim*> StatedDims(Op& op) {
  if (auto* resize = As<ImageResize>(op)) return {&resize->height, &resize->width};
  std::vector<Dim*> dims;
  if (auto* reshape = As<Reshape>(op)) {
    for (Dim& dim : reshape->shape) dims.push_back(&dim);
  }
  return dims;
}

bool TakesEmptyInputs(const Op& op) {
  return IsElementwise(op) || As<Concat>(op) != nullptr || As<Reshape>(op) != nullptr ||
         As<Transpose>(op) != nullptr || As<Counting>(op) != nullptr;
}

bool HasFixedOrder(const Op& op) {
  if (const auto* table = As<Table>(op)) {
    return std::ranges::all_of(table->expression.terms(), IsPortable, &Term::function);
  }
  if (const auto* pairwise = As<Pairwise>(op)) return IsPortable(pairwise->function);
  if (const auto* mean = As<Mean>(op)) return mean->axes.size() == 1;
  if (const auto* reduce = As<Reduce>(op))
    return reduce->axes.size() == 1 || reduce->function != ReduceFunction::kSum;
  return As<Binary>(op) != nullptr || As<Softmax>(op) != nullptr || As<Concat>(op) != nullptr ||
         As<Scan>(op) != nullptr;
}

}  // namespace tare
