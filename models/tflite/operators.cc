#include "models/tflite/operators.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "models/importing/activation.h"
#include "models/importing/elementwise.h"

namespace tare::importing::from_tflite {

std::span<const Operator> AllOperators() {
  static const std::vector<Operator> kAll = [] {
    std::vector<Operator> all;
    for (const auto family :
         {ConstantOperators(), ControlFlowOperators(), DetectionOperators(), ElementwiseOperators(),
          IndexingOperators(), LogicOperators(), MovementOperators(), PoolOperators(),
          RecurrentOperators(), WeightedOperators()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }();
  return kAll;
}

const Operator* FindOperator(Code code, std::string_view type) {
  const auto found = std::ranges::find_if(AllOperators(), [&](const Operator& op) {
    return op.code == code && (code != Code::CUSTOM || op.custom_name == type);
  });
  return found == AllOperators().end() ? nullptr : &*found;
}

Result<Tensor> Activate(const SourceNode& node, tflite::Activation activation, Result<Tensor> x) {
  if (!x.ok()) return x;
  switch (activation) {
    case tflite::Activation::NONE:
      return x;
    case tflite::Activation::RELU:
      return EmitTable(node, formulas::Relu(), *x);
    case tflite::Activation::RELU_N1_TO_1:
      return EmitTable(node, Clamp(Expression(), {-1, 1}), *x);
    case tflite::Activation::RELU6:
      return EmitTable(node, Clamp(Expression(), {0, 6}), *x);
    default:
      // LiteRT has no kernel for the others either.
      return Unsupported(fmt::format("its fused activation, number {}, is not supported",
                                     static_cast<int>(activation)));
  }
}

}  // namespace tare::importing::from_tflite
