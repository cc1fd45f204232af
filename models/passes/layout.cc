#include "models/passes/layout.h"

#include <algorithm>

namespace tare::passes {

bool TakesImages(const Op& op) {
  return As<Conv>(op) != nullptr || As<MaxPool>(op) != nullptr || As<AveragePool>(op) != nullptr ||
         As<ImageResize>(op) != nullptr;
}

bool Reduces(const Op& op) { return As<Reduction>(op) != nullptr || As<ArgMax>(op) != nullptr; }

bool WorksInAnyLayout(const Op& op) {
  return IsElementwise(op) || As<Concat>(op) != nullptr || As<Pad>(op) != nullptr ||
         As<Slice>(op) != nullptr || Reduces(op);
}

Permutation Adapt(Op& op, const Permutation& order) {
  const Permutation position = Inverse(order);
  if (auto* concat = As<Concat>(op)) concat->axis = position[concat->axis];
  if (auto* arg_max = As<ArgMax>(op)) arg_max->axis = position[arg_max->axis];
  if (auto* slice = As<Slice>(op)) slice->axes = Permuted(slice->axes, order);
  if (auto* pad = As<Pad>(op)) {
    pad->before = Permuted(pad->before, order);
    pad->after = Permuted(pad->after, order);
  }
  auto* reduction = As<Reduction>(op);
  if (reduction == nullptr) return order;
  Permutation remaining;
  for (const int32_t axis : order) {
    if (std::ranges::binary_search(reduction->axes, axis)) continue;
    const auto lost = std::ranges::lower_bound(reduction->axes, axis) - reduction->axes.begin();
    remaining.push_back(axis - static_cast<int32_t>(lost));
  }
  reduction->axes = Permuted(position, reduction->axes);
  std::ranges::sort(reduction->axes);
  return reduction->keep_dims ? order : remaining;
}

}  // namespace tare::passes
