#include "calib/ptq/equalize/equalization.h"

#include <algorithm>
#include <set>

#include "calib/data/compared.h"
#include "calib/ptq/equalize/noise_model.h"
#include "calib/ptq/equalize/rewrite.h"

namespace tare::equalize {
namespace {

using Statistics = std::map<ValueId, ChannelStatistics>;

// How far the noise must fall: by that share of the signal, and to that share of itself.
struct Gain {
  double least = 0;
  double share = 1;
};

Gain GainNeeded(const ChannelGroup& group, bool is_judged, bool for_weights) {
  if (for_weights && group.gated.empty()) return {0.0002, 0.9};
  // A gate takes three passes over its tensor on the device, where a table took one.
  return is_judged && group.gated.empty() ? Gain{0.0002, 0.8} : Gain{0.002, 0.5};
}

std::optional<Rescaling> Choose(const NoiseModel& model, const Gain& needed, bool for_weights) {
  const std::vector<Rescaling> candidates = model.Candidates(for_weights);
  const double before = model.NoiseOf(candidates[0]);
  double least = std::min(before - needed.least, before * needed.share);
  std::optional<Rescaling> best;
  for (size_t i = 1; i < candidates.size() && least > 0; ++i) {
    const double noise = model.NoiseOf(candidates[i]);
    if (noise >= least) continue;
    least = noise;
    best = candidates[i];
  }
  return best;
}

// The gated activation that alone reads the layer's result, if one does.
std::optional<Gate> GateAfter(const Graph& graph, const ChannelGroup& group, const Node& layer) {
  for (const size_t index : group.gated) {
    const Node& table = graph.nodes[index];
    if (table.inputs[0] == layer.output && CountReaders(graph)[layer.output] == 1) {
      return GateOf(table);
    }
  }
  return std::nullopt;
}

// Turns what the writers' results were in a few samples into what their grids must hold.
void AllowForOtherSamples(const Graph& graph, const ChannelGroup& group, Statistics& statistics) {
  // A channel that a ReLU kept at 0 in these may not be quiet at all.
  constexpr double kDeviations = 2;
  const sim::Parameters parameters(graph);
  for (const size_t index : group.writers) {
    const Node& node = graph.nodes[index];
    ChannelStatistics& seen = statistics.at(node.output);
    const at::Tensor variances = OutputVariances(node, parameters.Fold(node).weights,
                                                 statistics.at(node.inputs[0]).variance);
    seen.highest =
        seen.highest.maximum(variances.sqrt().mul(kDeviations).clamp_max(BoundsOf(node.op)->max));
    if (const auto gate = GateAfter(graph, group, node)) {
      seen.lowest = seen.lowest.sub(seen.variance.sqrt()).clamp_min(-gate->reach);
    }
  }
}

// Where a gate is shut, the values need no codes.
void BoundBeforeGates(Graph& graph, const ChannelGroup& group, const Statistics& statistics) {
  for (const size_t index : group.writers) {
    Node& node = graph.nodes[index];
    if (!GateAfter(graph, group, node)) continue;
    float& bound = BoundsOf(node.op)->min;
    bound = std::max(bound, std::min(statistics.at(node.output).lowest.min().item<float>(), 0.0f));
  }
}

void Follow(const Rescaling& rescaling, ChannelStatistics& seen) {
  for (at::Tensor* place : {&seen.lowest, &seen.highest, &seen.mean}) {
    *place = place->sub(rescaling.offsets).div(rescaling.factors);
  }
  seen.variance = seen.variance.div(rescaling.factors.square());
}

std::vector<ValueId> ValuesFor(const Graph& graph, const ChannelGroup& group) {
  std::vector<ValueId> values = group.values;
  for (const size_t index : group.writers) values.push_back(graph.nodes[index].inputs[0]);
  return values;
}

}  // namespace

Result<Equalizer> Equalizer::Create(Prepared& model) {
  // It has no data.
  if (model.recipe().dynamic.is_on()) return Equalizer(model, {});
  const Graph& graph = model.graph();
  // Training compares these with the float model's.
  std::vector<ValueId> kept = ImitatedTensors(graph);
  if (const std::optional<ValueId> features = FeaturesOf(graph); features && GivesScores(graph)) {
    kept.push_back(*features);
  }
  if (const auto& patterns = model.recipe().training.distill_tensors; !patterns.empty()) {
    TARE_ASSIGN_OR_RETURN(const NamedTensors named,
                          FindNamedTensors(model.float_graph(), graph, patterns));
    kept.insert(kept.end(), named.in_placed.begin(), named.in_placed.end());
  }
  // These have a range from the user, which is about the channels as they are.
  for (const TensorQuantizer& quantizer : model.quantizers()) {
    const QuantizerPlan& plan = quantizer.plan();
    if (plan.observer == "passive") kept.insert(kept.end(), plan.values.begin(), plan.values.end());
  }
  // An earlier calibration that failed has done these.
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    if (graph.values[id].is_equalized) kept.push_back(id);
  }
  return Equalizer(model, FindChannelGroups(graph, kept));
}

std::vector<ValueId> Equalizer::Values() const {
  std::set<ValueId> values;
  for (const ChannelGroup& group : groups_) {
    for (const ValueId id : ValuesFor(model_.graph(), group)) values.insert(id);
  }
  return {values.begin(), values.end()};
}

Result<std::optional<Graph>> Equalizer::Equalize(Statistics statistics, bool is_judged) const {
  Graph graph = model_.graph();
  std::set<ValueId> one_scale;
  for (const TensorQuantizer& quantizer : model_.quantizers()) {
    if (!quantizer.plan().per_channel) one_scale.insert(quantizer.plan().values[0]);
  }
  std::vector<ChannelGroup> groups;
  for (const ChannelGroup& group : groups_) {
    const auto is_known = [&](ValueId id) { return statistics.contains(id); };
    if (std::ranges::all_of(ValuesFor(graph, group), is_known)) groups.push_back(group);
  }
  for (const ChannelGroup& group : groups) AllowForOtherSamples(graph, group, statistics);

  // One group's readers are the next one's writers, so each choice shifts the best of its
  // neighbours.
  constexpr int kSweeps = 3;
  constexpr Gain kSlight{0, 0.95};
  std::map<size_t, at::Tensor> factors;
  for (int sweep = 0; sweep < kSweeps && (sweep == 0 || !factors.empty()); ++sweep) {
    for (size_t i = 0; i < groups.size(); ++i) {
      const ChannelGroup& group = groups[i];
      const bool is_begun = factors.contains(i);
      const NoiseModel noise(graph, group, statistics, one_scale);
      const bool for_weights =
          model_.recipe().calibration.equalize_weights == true && noise.has_narrow_reader();
      const std::optional<Rescaling> rescaling = Choose(
          noise, is_begun ? kSlight : GainNeeded(group, is_judged, for_weights), for_weights);
      if (!rescaling) continue;
      Rescale(graph, group, *rescaling);
      for (const ValueId id : group.values) Follow(*rescaling, statistics.at(id));
      factors[i] = is_begun ? factors[i].mul(rescaling->factors) : rescaling->factors;
    }
  }
  if (factors.empty()) return std::optional<Graph>();

  std::map<size_t, at::Tensor> by_gate;
  for (const auto& [i, product] : factors) {
    BoundBeforeGates(graph, groups[i], statistics);
    for (const ValueId id : groups[i].values) {
      graph.values[id].name += "/equalized";
      graph.values[id].is_equalized = true;
    }
    for (const size_t table : groups[i].gated) by_gate[table] = product;
  }
  TARE_RETURN_IF_ERROR(SplitGates(graph, by_gate));
  return std::optional(std::move(graph));
}

}  // namespace tare::equalize
