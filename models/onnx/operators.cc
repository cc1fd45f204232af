#include "models/onnx/operators.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tare::importing::from_onnx {

std::span<const Operator> AllOperators() {
  static const std::vector<Operator> kAll = [] {
    std::vector<Operator> all;
    for (const auto family :
         {ActivationOperators(),  AttentionOperators(),     ConstantOperators(),
          ControlFlowOperators(), EinsumOperators(),        ElementwiseOperators(),
          FusedOperators(),       IndexingOperators(),      LogicOperators(),
          MovementOperators(),    NormalizationOperators(), PoolOperators(),
          QuantizedOperators(),   RecurrentOperators(),     ReductionOperators(),
          ResizeOperators(),      SamplingOperators(),      SelectionOperators(),
          SignalOperators(),      SoftmaxOperators(),       WeightedOperators()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }();
  return kAll;
}

const Operator* FindOperator(std::string_view name) {
  const auto found = std::ranges::find(AllOperators(), name, &Operator::name);
  return found == AllOperators().end() ? nullptr : &*found;
}

Status CheckChoices(std::string_view op, Attributes& attributes) {
  struct Choice {
    // Empty for every operator that has the attribute.
    std::string_view op;
    std::string_view attribute;
    std::vector<std::string_view> supported;
  };
  static const std::vector<Choice> kChoices = {
      {"", "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}},
      {"", "ceil_mode", {"0", "1"}},
      {"", "direction", {"forward", "reverse", "bidirectional"}},
      {"", "layout", {"0", "1"}},
      {"BatchNormalization", "training_mode", {"0"}},
      {"GridSample", "mode", {"nearest", "linear", "bilinear", "cubic", "bicubic"}},
      {"GridSample", "padding_mode", {"zeros", "border", "reflection"}},
      {"LpNormalization", "p", {"1", "2"}},
      {"RoiAlign", "coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}},
      {"RoiAlign", "mode", {"avg", "max"}},
      {"DepthToSpace", "mode", {"DCR", "CRD"}},
      {"Gelu", "approximate", {"none", "tanh"}},
      {"Pad", "mode", {"constant", "reflect", "edge", "wrap"}},
      {"Resize",
       "coordinate_transformation_mode",
       {"half_pixel", "pytorch_half_pixel", "half_pixel_symmetric", "align_corners", "asymmetric",
        "tf_half_pixel_for_nn", "tf_crop_and_resize"}},
      {"Resize", "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}},
      {"Resize", "mode", {"nearest", "linear", "cubic"}},
      {"Resize",
       "nearest_mode",
       {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple"}},
      {"SpaceToDepth", "mode", {"DCR", "CRD"}},
  };
  for (const Choice& choice : kChoices) {
    if (!choice.op.empty() && choice.op != op) continue;
    std::optional<std::string> value = attributes.Find<std::string>(choice.attribute);
    if (const auto number = attributes.Find<int64_t>(choice.attribute)) {
      value = std::to_string(*number);
    }
    if (value && std::ranges::count(choice.supported, *value) == 0) {
      return Unsupported(fmt::format("{}={} is not supported, only {}", choice.attribute, *value,
                                     fmt::join(choice.supported, ", ")));
    }
  }
  return {};
}

Symbol ImportAs(OnnxNode& node, const char* type, const std::vector<Symbol>& inputs) {
  const Result<std::vector<Tensor>> tensors = ResultsOf(inputs);
  if (!tensors.ok()) return {node, tensors.status()};
  const Operator& op = *FindOperator(type);
  for (size_t i = 1; op.variable == Variable::kFirst && i < tensors->size(); ++i) {
    if (!(*tensors)[i].literal) return {node, node.NeedsConstant((*tensors)[i])};
  }
  auto own = std::exchange(node.inputs, {tensors->begin(), tensors->end()});
  Result<Tensor> y = op.import(node);
  node.inputs = std::move(own);
  return {node, std::move(y)};
}

}  // namespace tare::importing::from_onnx
