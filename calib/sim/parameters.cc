#include "calib/sim/parameters.h"

#include <algorithm>
#include <memory>

#include "models/quant/constants.h"
#include "models/quant/placement.h"

namespace tare::sim {

at::Tensor ScaleChannels(const at::Tensor& weights, const at::Tensor& factors) {
  return weights.flatten(1).mul(factors.unsqueeze(1)).view(weights.sizes());
}

at::Tensor ScalesOf(std::span<const AffineParams> grids) {
  std::vector<float> scales;
  for (const AffineParams& grid : grids) scales.push_back(grid.scale);
  return ToTensor(scales);
}

at::Tensor Parameters::Master(ValueId constant) const {
  if (const auto found = mutable_.find(constant); found != mutable_.end()) return found->second;
  const Value& value = graph_.values[constant];
  return View(*value.constant, Evaluate(value.shape).value());
}

at::Tensor Parameters::MakeMutable(ValueId constant) {
  if (!mutable_.contains(constant)) mutable_.emplace(constant, Master(constant).clone());
  return Master(constant);
}

bool Parameters::HasMutable(const Node& node) const {
  return std::ranges::any_of(node.inputs, [&](ValueId id) { return mutable_.contains(id); });
}

at::Tensor Parameters::Gain(const Node& node) const {
  const auto operand = [&](size_t position) { return Master(node.inputs[position]); };
  const std::optional<float> epsilon = As<Weighted>(node.op)->batch_norm_epsilon;
  if (!epsilon) return operand(Weighted::kBias).new_ones(operand(Weighted::kBias).sizes());
  return operand(Weighted::kGamma).div(operand(Weighted::kVariance).add(*epsilon).sqrt());
}

Folded Parameters::Fold(const Node& node) const {
  const auto operand = [&](size_t position) { return Master(node.inputs[position]); };
  const at::Tensor weights = operand(Weighted::kWeights);
  const at::Tensor bias = operand(Weighted::kBias);
  if (!As<Weighted>(node.op)->batch_norm_epsilon) return {weights, bias};

  const at::Tensor gain = Gain(node);
  return {ScaleChannels(weights, gain),
          bias.sub(operand(Weighted::kMean)).mul(gain).add(operand(Weighted::kBeta))};
}

at::Tensor Parameters::OnGrid(const Node& node, const at::Tensor& folded,
                              const Learner& learner) const {
  const auto& grids = graph_.values[node.inputs[Weighted::kWeights]].channel_grids;
  return ScaleChannels(RoundWeights(folded, grids, learner), ScalesOf(grids));
}

std::vector<Elements> Parameters::IntegerConstants(const Node& node) const {
  const auto constants = std::span(node.inputs).subspan(ActivationInputs(node).size());
  std::vector<Elements> frozen;
  for (const ValueId id : constants) {
    if (!Master(id).is_floating_point()) frozen.push_back(*graph_.values[id].constant);
  }
  if (!frozen.empty()) return frozen;

  const AffineParams input = graph_.values[node.inputs[0]].grid.value();
  if (As<Weighted>(node.op) != nullptr) {
    const auto [weights, bias] = Fold(node);
    const auto& grids = graph_.values[constants[0]].channel_grids;
    frozen.emplace_back(QuantizeWeights(SpanOf<float>(weights), grids));
    frozen.emplace_back(QuantizeBias(SpanOf<float>(bias), input.scale, grids));
  } else if (const auto* table = As<Table>(node.op)) {
    frozen.emplace_back(
        BuildTable(table->expression, input, graph_.values[node.output].grid.value()));
  } else if (As<Softmax>(node.op) != nullptr) {
    frozen.emplace_back(BuildSoftmaxTable(input.scale));
  }
  return frozen;
}

Graph Parameters::Current() const {
  Graph current = graph_;
  for (const auto& [id, master] : mutable_) {
    current.values[id].constant = std::make_shared<const Elements>(ToVector<float>(master));
  }
  return current;
}

}  // namespace tare::sim
