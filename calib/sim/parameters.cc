#include "calib/sim/parameters.h"

#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "calib/sim/ops/codes.h"
#include "models/quant/constants.h"
#include "models/quant/placement.h"

namespace tare::sim {

at::Tensor View(const Elements& elements, at::IntArrayRef sizes) {
  return std::visit(
      [&]<typename T>(const std::vector<T>& held) {
        return at::from_blob(const_cast<T*>(held.data()), sizes, at::dtype<T>());
      },
      elements);
}

at::Tensor Parameters::Master(ValueId constant) const {
  if (const auto found = trainable_.find(constant); found != trainable_.end()) return found->second;
  const Value& value = graph_.values[constant];
  return View(*value.constant, Evaluate(value.shape).value());
}

at::Tensor Parameters::MakeTrainable(ValueId constant) {
  if (!trainable_.contains(constant)) {
    trainable_.emplace(constant, Master(constant).clone().set_requires_grad(true));
  }
  return Master(constant);
}

bool Parameters::HasTrainable(const Node& node) const {
  return std::ranges::any_of(node.inputs, [&](ValueId id) { return trainable_.contains(id); });
}

Folded Parameters::Fold(const Node& node) const {
  const auto operand = [&](size_t position) { return Master(node.inputs[position]); };
  const at::Tensor weights = operand(Weighted::kWeights);
  const at::Tensor bias = operand(Weighted::kBias);
  const std::optional<float> epsilon = As<Weighted>(node.op)->batch_norm_epsilon;
  if (!epsilon) return {weights, bias};

  const at::Tensor gain =
      operand(Weighted::kGamma).div(operand(Weighted::kVariance).add(*epsilon).sqrt());
  return {weights.flatten(1).mul(gain.unsqueeze(1)).view(weights.sizes()),
          bias.sub(operand(Weighted::kMean)).mul(gain).add(operand(Weighted::kBeta))};
}

at::Tensor Parameters::RoundWeights(const Node& node, const at::Tensor& folded) const {
  const std::vector<float>& scales = graph_.values[node.inputs[Weighted::kWeights]].channel_scales;
  const int64_t channels = folded.size(0);
  return View(QuantizeWeights(SpanOf<float>(folded), scales), {channels, folded.numel() / channels})
      .mul(View(scales, {channels, 1}))
      .view_as(folded);
}

std::vector<Elements> Parameters::Freeze(const Node& node) const {
  const auto constants = std::span(node.inputs).subspan(ActivationInputs(node).size());
  std::vector<Elements> frozen;
  for (const ValueId id : constants) {
    if (!Master(id).is_floating_point()) frozen.push_back(*graph_.values[id].constant);
  }
  if (!frozen.empty()) return frozen;

  const AffineParams input = graph_.values[node.inputs[0]].grid.value();
  if (As<Weighted>(node.op) != nullptr) {
    const auto [weights, bias] = Fold(node);
    const std::vector<float>& scales = graph_.values[constants[0]].channel_scales;
    frozen.emplace_back(QuantizeWeights(SpanOf<float>(weights), scales));
    frozen.emplace_back(QuantizeBias(SpanOf<float>(bias), input.scale, scales));
  } else if (const auto* table = As<Table>(node.op)) {
    frozen.emplace_back(
        BuildTable(table->expression, input, graph_.values[node.output].grid.value()));
  } else if (As<Softmax>(node.op) != nullptr) {
    frozen.emplace_back(BuildSoftmaxTable(input.scale));
  }
  return frozen;
}

Graph Parameters::Freeze() const {
  Graph frozen = graph_;
  for (ValueId id = 0; id < frozen.values.size(); ++id) {
    Value& value = frozen.values[id];
    if (!value.constant || !value.grid) continue;
    const at::Tensor codes = Quantize(Master(id), *value.grid);
    const auto elements = SpanOf<int8_t>(codes);
    value.constant =
        std::make_shared<const Elements>(std::vector(elements.begin(), elements.end()));
  }
  for (Node& node : frozen.nodes) {
    size_t position = ActivationInputs(node).size();
    for (Elements& elements : Freeze(node)) {
      if (position < node.inputs.size()) {
        frozen.values[node.inputs[position]].constant =
            std::make_shared<const Elements>(std::move(elements));
      } else {
        node.inputs.push_back(frozen.AddConstant(node.name + "/table", {256}, std::move(elements)));
      }
      ++position;
    }
    // Batch norm's parameters are now part of the weights.
    node.inputs.resize(position);
    if (auto* weighted = As<Weighted>(node.op)) weighted->batch_norm_epsilon.reset();
  }
  Prune(frozen);
  return frozen;
}

}  // namespace tare::sim
