#include "calib/ptq/smoothing.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

#include "calib/recipe/smoothing_layers.h"
#include "calib/sim/tensors.h"

namespace tare {
namespace {

// For each smoothing layer's output, the products that read it, through any conversions.
std::map<ValueId, std::vector<const Node*>> FindProducts(const Graph& graph) {
  std::map<ValueId, ValueId> sources;
  std::map<ValueId, std::vector<const Node*>> products;
  for (const Node& node : graph.nodes) {
    const auto source = sources.find(node.inputs[0]);
    if (IsSmoothing(node) && !UndoesSmoothing(node)) {
      sources[node.output] = node.output;
    } else if (source != sources.end() && As<FullyConnected>(node.op) != nullptr) {
      products[source->second].push_back(&node);
    } else if (source != sources.end() && graph.values[node.output].grid && !HasWeights(node.op)) {
      sources[node.output] = source->second;
    }
  }
  return products;
}

// Whether the smoothing layer has its numbers already.
bool IsChosen(const Graph& graph, const Node& layer) {
  const auto departs = [&](size_t position, float identity) {
    const Elements& elements = *graph.values[layer.inputs[position]].constant;
    return std::ranges::any_of(std::get<std::vector<float>>(elements),
                               [&](float x) { return x != identity; });
  };
  return departs(Weighted::kWeights, 1) || departs(Weighted::kBias, 0);
}

// Channels below the median count as if they were at it: they may only have been quiet in these
// samples. The result is 1 for such a channel.
at::Tensor OverMedian(const at::Tensor& sizes) {
  constexpr double kLargestRatio = 1e4;
  const at::Tensor usual = sizes.median().maximum(sizes.max().div(kLargestRatio));
  return sizes.div(usual).nan_to_num(1).clamp_min(1);
}

class Editor {
 public:
  explicit Editor(Graph& graph) : graph_(graph) {}

  void Smooth(const Node& layer, std::span<const Node* const> products,
              const Smoother::Statistics& seen, double strength) {
    const at::Tensor mean = seen.sum.div(seen.rows).to(at::kFloat);
    const at::Tensor reach = seen.highest.sub(mean).maximum(mean.sub(seen.lowest));
    // An observer will name the sample.
    if (!reach.isfinite().all().item<bool>()) return;
    at::Tensor largest = reach.new_zeros(reach.sizes());
    for (const Node* product : products) {
      largest = largest.maximum(Get(*product, Weighted::kWeights).abs().amax(0));
    }
    const at::Tensor factors =
        OverMedian(reach).pow(strength).div(OverMedian(largest).pow(1 - strength));
    Set(layer, Weighted::kWeights, factors.reciprocal());
    Set(layer, Weighted::kBias, mean.div(factors).neg());
    for (const Node* product : products) {
      const at::Tensor weights = Get(*product, Weighted::kWeights);
      Set(*product, Weighted::kBias, Get(*product, Weighted::kBias).addmv(weights, mean));
      Set(*product, Weighted::kWeights, weights.mul(factors));
      RestoreEmbeddings(product->inputs[Weighted::kWeights], factors);
    }
  }

 private:
  void RestoreEmbeddings(ValueId weights, const at::Tensor& factors) {
    for (size_t i = 0; i + 1 < graph_.nodes.size(); ++i) {
      const Node& node = graph_.nodes[i];
      if (As<Embedding>(node.op) == nullptr || node.inputs[Weighted::kWeights] != weights) continue;
      Set(graph_.nodes[i + 1], Weighted::kWeights, factors.reciprocal());
    }
  }

  // Valid until that constant is set.
  at::Tensor Get(const Node& node, size_t position) const {
    const Value& value = graph_.values[node.inputs[position]];
    return sim::View(*value.constant, Evaluate(value.shape).value());
  }

  void Set(const Node& node, size_t position, const at::Tensor& elements) {
    graph_.values[node.inputs[position]].constant =
        std::make_shared<const Elements>(sim::ToVector<float>(elements));
  }

  Graph& graph_;
};

}  // namespace

Smoother::Smoother(Prepared& model) : model_(model) {
  if (model.has_grids()) return;
  const auto products = FindProducts(model.graph());
  for (const Node& node : model.graph().nodes) {
    if (products.contains(node.output) && !IsChosen(model.graph(), node)) {
      inputs_.try_emplace(node.inputs[0]);
    }
  }
}

Status Smoother::Observe(std::span<const at::Tensor> inputs) {
  const at::NoGradGuard no_gradients;
  const auto ids = inputs_ | std::views::keys;
  const std::vector<ValueId> fetches(ids.begin(), ids.end());
  TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> tensors,
                        model_.Run(inputs, fetches, {Rounding::kOff}));
  for (size_t i = 0; i < fetches.size(); ++i) {
    const at::Tensor rows = tensors[i].flatten(0, -2);
    Statistics batch{rows.amin(0).cpu(), rows.amax(0).cpu(),
                     rows.sum(0, /*keepdim=*/false, at::kDouble).cpu(), rows.size(0)};
    Statistics& seen = inputs_[fetches[i]];
    if (seen.rows > 0) {
      batch = {batch.lowest.minimum(seen.lowest), batch.highest.maximum(seen.highest),
               batch.sum.add(seen.sum), batch.rows + seen.rows};
    }
    seen = std::move(batch);
  }
  return {};
}

Status Smoother::Finish() {
  Graph graph = model_.graph();
  const auto products = FindProducts(graph);
  for (const Node& node : graph.nodes) {
    if (!products.contains(node.output) || IsChosen(graph, node)) continue;
    Editor(graph).Smooth(node, products.at(node.output), inputs_.at(node.inputs[0]),
                         model_.recipe().calibration.smoothing);
  }
  return model_.Adopt(std::move(graph));
}

}  // namespace tare
