#include "models/onnx/operators.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace tare::importing::from_onnx {

std::span<const Operator> AllOperators() {
  static const std::vector<Operator> kAll = [] {
    std::vector<Operator> all;
    for (const auto family :
         {ActivationOperators(), ConstantOperators(), ElementwiseOperators(), IndexingOperators(),
          LogicOperators(), MovementOperators(), NormalizationOperators(), PoolOperators(),
          ResizeOperators(), SelectionOperators(), SoftmaxOperators(), WeightedOperators()}) {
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
      {"BatchNormalization", "training_mode", {"0"}},
      {"DepthToSpace", "mode", {"DCR", "CRD"}},
      {"Gelu", "approximate", {"none", "tanh"}},
      {"Pad", "mode", {"constant", "reflect", "edge", "wrap"}},
      {"Resize", "antialias", {"0"}},
      {"Resize",
       "coordinate_transformation_mode",
       {"half_pixel", "pytorch_half_pixel", "half_pixel_symmetric", "align_corners", "asymmetric",
        "tf_half_pixel_for_nn"}},
      {"Resize", "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}},
      {"Resize", "mode", {"nearest", "linear"}},
      {"Resize", "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}},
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

}  // namespace tare::importing::from_onnx
