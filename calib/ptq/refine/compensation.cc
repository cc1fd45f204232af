#include "calib/ptq/refine/compensation.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <array>
#include <memory>
#include <ranges>

#include "calib/base/progress.h"
#include "calib/data/training/random.h"
#include "calib/ptq/call_cost.h"
#include "calib/ptq/refine/curvature.h"
#include "calib/ptq/refine/layer_fit.h"
#include "calib/ptq/refine/layer_weights.h"
#include "calib/scheme/recipe/plan.h"
#include "calib/sim/executor.h"
#include "calib/sim/feeds.h"
#include "calib/sim/tensors.h"
#include "models/graph/selection.h"
#include "models/quant/placement.h"
#include "models/quant/precision.h"

namespace tare::refine {
namespace {

// The live values of one batch, in one of the two models.
struct Flow {
  sim::Executor::Feeds values;
  DimSizes sizes;
};

// Runs both models over the same samples, one node at a time.
class Lockstep {
 public:
  Lockstep(const Graph& graph, const Setting& setting)
      : setting_(setting),
        in_float_(setting.reference, setting.device),
        readers_(CountReaders(graph)) {
    in_float_.SetQuantizers(false);
    SetGraph(graph);
  }

  void SetGraph(const Graph& graph) {
    quantized_ = std::make_unique<sim::Executor>(graph, setting_.device);
  }

  Status Read() {
    const Graph& graph = in_float_.graph();
    TARE_ASSIGN_OR_RETURN(const CallCost cost, MeasureCall(graph, setting_.data));
    constexpr int64_t kMostBytes = 600'000'000;
    constexpr int64_t kMostCalls = 512;
    const int64_t calls = std::clamp<int64_t>(
        std::min(kMostBytes, setting_.cache_bytes()) / (2 * MostLiveBytes(cost)), 2, kMostCalls);
    const Selection samples =
        setting_.samples.AtMost(calls * setting_.data.feeder().samples_per_call());
    return setting_.data.ForEach(samples, "reading", [&](const Batch& batch) -> Status {
      Flow exact;
      for (const auto& [id, tensor] : ToFeeds(graph, batch.inputs))
        exact.values[id] = tensor.to(setting_.device).clone();
      Flow rounded;
      for (const auto& [id, tensor] : exact.values) {
        TARE_ASSIGN_OR_RETURN(
            const auto fetched,
            quantized_->RunWith({{id, tensor}}, std::array{id}, {.sizes = &rounded.sizes}));
        rounded.values[id] = fetched[0];
      }
      exact.sizes = rounded.sizes;
      batches_.emplace_back(std::move(exact), std::move(rounded));
      return {};
    });
  }

  // Call this before the first Run.
  Result<Curvatures> Weigh() const {
    std::vector<sim::Executor::Feeds> feeds;
    for (const auto& [exact, rounded] : batches_) feeds.push_back(exact.values);
    return At(setting_.data.where(), MeasureCurvatures(setting_, feeds));
  }

  // The value in each batch: in float, and as the quantized model has it.
  std::vector<InputPair> InputsOf(ValueId id) const {
    std::vector<InputPair> inputs;
    for (const auto& [exact, rounded] : batches_) {
      const auto found = exact.values.find(id);
      if (found == exact.values.end() || found->second.numel() == 0) continue;
      inputs.push_back({found->second, rounded.values.at(id)});
    }
    return inputs;
  }

  Status Run(const Node& node) {
    const std::span<const ValueId> inputs = ActivationInputs(node);
    for (const ValueId id : inputs) --readers_[id];
    const std::vector<ValueId> outputs = OutputsOf(node);
    const auto advance = [&](sim::Executor& executor, Flow& flow) -> Status {
      sim::Executor::Feeds feeds;
      for (const ValueId id : inputs) {
        if (flow.values.contains(id)) feeds[id] = flow.values[id];
      }
      TARE_ASSIGN_OR_RETURN(const auto results,
                            executor.RunWith(feeds, outputs, {.sizes = &flow.sizes}));
      for (size_t i = 0; i < outputs.size(); ++i) flow.values[outputs[i]] = results[i];
      std::erase_if(flow.values, [&](const auto& entry) { return readers_[entry.first] == 0; });
      return {};
    };
    for (auto& [exact, rounded] : batches_) {
      TARE_RETURN_IF_ERROR(advance(in_float_, exact));
      TARE_RETURN_IF_ERROR(advance(*quantized_, rounded));
    }
    return {};
  }

 private:
  int64_t MostLiveBytes(const CallCost& cost) const {
    const Graph& graph = in_float_.graph();
    std::vector<int> readers = readers_;
    int64_t live = 0;
    for (const Port& input : graph.inputs) live += cost.elements[input.value];
    int64_t most = std::max<int64_t>(live, 1);
    for (const Node& node : graph.nodes) {
      live += cost.elements[node.output];
      for (const ValueId id : ActivationInputs(node))
        live -= --readers[id] == 0 ? cost.elements[id] : 0;
      most = std::max(most, live);
    }
    return most * int64_t{sizeof(float)};
  }

  const Setting& setting_;
  sim::Executor in_float_;
  std::unique_ptr<sim::Executor> quantized_;
  std::vector<int> readers_;
  std::vector<std::pair<Flow, Flow>> batches_;
};

}  // namespace

Result<Graph> Compensate(Graph graph, const Setting& setting) {
  const at::NoGradGuard no_gradients;
  Lockstep lockstep(graph, setting);
  TARE_RETURN_IF_ERROR(lockstep.Read());
  // At 8 bits they would not repay their time.
  const bool is_weighed = FewestBits(graph) < kDeviceBits && !HasCounts(graph);
  TARE_ASSIGN_OR_RETURN(Curvatures curvatures, is_weighed ? lockstep.Weigh() : Curvatures());
  const std::vector<bool> refinable = FindRefinable(graph);
  // After a selection, the two models' entries are not those of the same things.
  const std::vector<bool> selected = FindSelected(graph);
  const std::vector<QuantizerPlan> plans = PlanQuantizers(graph, setting.recipe);
  const sim::Parameters reference(setting.reference);
  std::mt19937_64 random = feed::RandomFor(feed::Purpose::kRows, setting.recipe.seed);
  ProgressMeter progress("compensating", std::ssize(graph.nodes));
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    progress.Advance(1);
    if (selected[node.output]) continue;
    const std::vector<InputPair> inputs =
        refinable[i] ? lockstep.InputsOf(node.inputs[0]) : std::vector<InputPair>();
    if (!inputs.empty()) {
      const ValueId weights = node.inputs[Weighted::kWeights];
      const QuantizerPlan& plan = PlanOf(plans, weights);
      SetFolded(graph, node,
                FitLayer(node.op, reference.Fold(node), graph.values[weights].channel_grids,
                         plan.per_channel && plan.scale_is_free, inputs, curvatures[node.output],
                         random));
      lockstep.SetGraph(graph);
    }
    TARE_RETURN_IF_ERROR(At(setting.data.where(), lockstep.Run(node)));
  }
  return graph;
}

Graph WithLayersOfLeader(Graph graph, WorkerGroup& workers) {
  const auto of_leader = [&](std::vector<float> numbers) {
    if (!workers.is_leader()) std::ranges::fill(numbers, 0);
    workers.AddUp(numbers);
    return numbers;
  };
  const std::vector<bool> refinable = FindRefinable(graph);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (!refinable[i]) continue;
    for (const ValueId id : graph.nodes[i].inputs | std::views::drop(1)) {
      Value& value = graph.values[id];
      value.constant = std::make_shared<const Elements>(
          of_leader(sim::ToVector<float>(sim::Parameters(graph).Master(id))));
      std::vector<float> scales;
      for (const AffineParams& grid : value.channel_grids) scales.push_back(grid.scale);
      scales = of_leader(std::move(scales));
      for (size_t k = 0; k < scales.size(); ++k) value.channel_grids[k].scale = scales[k];
    }
  }
  return graph;
}

}  // namespace tare::refine
