#include "models/graph/ops/op.h"

#include <algorithm>

namespace tare {

std::vector<Dim*> StatedDims(Op& op) {
  if (auto* resize = As<ImageResize>(op)) return {&resize->height, &resize->width};
  std::vector<Dim*> dims;
  if (auto* reshape = As<Reshape>(op)) {
    for (Dim& dim : reshape->shape) dims.push_back(&dim);
  }
  return dims;
}

bool TakesEmptyInputs(const Op& op) {
  return As<Binary>(op) != nullptr || As<Concat>(op) != nullptr || As<Reshape>(op) != nullptr ||
         As<Transpose>(op) != nullptr || As<Convert>(op) != nullptr || As<Table>(op) != nullptr ||
         As<Counting>(op) != nullptr;
}

bool HasFixedOrder(const Op& op) {
  if (const auto* table = As<Table>(op)) {
    return std::ranges::all_of(table->expression.terms(), IsPortable, &Term::function);
  }
  if (const auto* pairwise = As<Pairwise>(op)) return IsPortable(pairwise->function);
  if (const auto* mean = As<Mean>(op)) return mean->axes.size() == 1;
  return As<Binary>(op) != nullptr || As<Softmax>(op) != nullptr || As<Concat>(op) != nullptr;
}

}  // namespace tare
