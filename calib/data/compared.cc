#include "calib/data/compared.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>

#include "calib/data/batch_axis.h"
#include "calib/scheme/recipe/pattern.h"
#include "models/graph/selection.h"
#include "models/graph/states.h"
#include "models/quant/parts.h"

namespace tare {
namespace {

// Positions have no gradient, so the scores before an argmax stand in for them.
ValueId BeforeArgMax(const Graph& graph, ValueId value) {
  const Node* arg_max = WinnerBehind(graph, value);
  return arg_max != nullptr ? arg_max->inputs[0] : value;
}

const Node* LastComputing(const Graph& graph) {
  return SourceOf(graph, BeforeArgMax(graph, FirstResult(graph).value));
}

bool HoldsScores(const Graph& graph, ValueId value) {
  const auto sample = std::span(graph.values[value].shape).subspan(HasBatchAxis(graph, value));
  return std::ranges::count_if(sample, [](const Dim& dim) { return dim != Dim(1); }) == 1;
}

// The float model has no smoothing layer, so its twin of an input is that layer's.
ValueId BeforeSmoothing(const Graph& graph, ValueId value) {
  const Node* source = SourceOf(graph, value);
  const bool smooths = source != nullptr && source->origin == NodeOrigin::kSmoothing;
  return smooths ? source->inputs[0] : value;
}

}  // namespace

bool GivesScores(const Graph& graph) {
  return HasOneResult(graph) && !FindSelected(graph)[FirstResult(graph).value] &&
         HoldsScores(graph, LogitsOf(graph));
}

bool IsClassifier(const Graph& graph) {
  const Node* last = LastComputing(graph);
  if (!GivesScores(graph) || last == nullptr) return false;
  if (As<Softmax>(last->op) != nullptr) return true;
  // After a sigmoid or the like, scores are not logits.
  if (As<LookupTable>(last->op) != nullptr) return false;
  std::string name = FirstResult(graph).name;
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return name.find("logit") != std::string::npos || name.find("class") != std::string::npos;
}

bool EndsInSigmoid(const Graph& graph) {
  const Node* last = LastComputing(graph);
  const LookupTable* table = last != nullptr ? As<LookupTable>(last->op) : nullptr;
  return table != nullptr && table->expression == Apply(Function::kSigmoid, Expression());
}

bool HidesLogits(const Graph& graph) {
  std::vector<bool> reaches(graph.values.size());
  reaches[LogitsOf(graph)] = true;
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (!reaches[node.output] || (HasWeights(node.op) && As<ChannelAffine>(node.op) == nullptr))
      continue;
    if (As<Softmax>(node.op) != nullptr) return true;
    if (const auto* table = As<LookupTable>(node.op)) {
      const auto has = [&](Function function) {
        return std::ranges::count(table->expression.terms(), function, &Term::function) > 0;
      };
      // The logarithms of probabilities are logits again. A SiLU has a sigmoid, but no limit.
      if (has(Function::kLog)) continue;
      if (has(Function::kSigmoid) && std::abs(table->expression(1e3)) <= 1) return true;
    }
    // A product with a sigmoid is a gate.
    if (As<Multiply>(node.op) != nullptr) continue;
    for (const ValueId input : node.inputs) reaches[input] = true;
  }
  return false;
}

std::optional<float> ThresholdOf(const Graph& graph) {
  const Node* last = LastComputing(graph);
  if (last == nullptr) return std::nullopt;
  if (const auto* table = As<LookupTable>(last->op)) {
    const bool is_probability = table->expression.terms().back().function == Function::kSigmoid;
    return is_probability ? std::optional(0.5f) : std::nullopt;
  }
  const Bounds* bounds = BoundsOf(last->op);
  const bool is_unbounded =
      As<Reduction>(last->op) != nullptr || (bounds != nullptr && *bounds == Bounds{});
  return is_unbounded && !HidesLogits(graph) ? std::optional(0.0f) : std::nullopt;
}

ValueId LogitsOf(const Graph& graph) {
  const Node* last = LastComputing(graph);
  const bool softmax = last != nullptr && As<Softmax>(last->op) != nullptr;
  return softmax || EndsInSigmoid(graph) ? last->inputs[0]
                                         : BeforeArgMax(graph, FirstResult(graph).value);
}

std::vector<ValueId> ImitatedTensors(const Graph& graph) {
  const std::vector<bool> selected = FindSelected(graph);
  std::vector<ValueId> tensors;
  for (const Port& output : graph.outputs) {
    for (const ValueId part : PartsOf(graph, output.value)) {
      // A detector's outputs all come from one selection.
      if (selected[output.value] && std::ranges::count(tensors, part) > 0) continue;
      tensors.push_back(BeforeArgMax(graph, part));
    }
  }
  return tensors;
}

std::optional<ValueId> FeaturesOf(const Graph& graph) {
  std::optional<ValueId> pooled;
  std::optional<ValueId> weighed;
  bool after_weights = false;
  for (const Node& node : graph.nodes) {
    const bool weighted = RuleOf(node.op) == QuantRule::kWeighted && !IsRescaling(node);
    if (after_weights && As<Mean>(node.op) != nullptr) pooled = node.inputs[0];
    if (after_weights && weighted) weighed = node.inputs[0];
    after_weights = after_weights || weighted;
  }
  if (pooled || !weighed) return pooled;
  return BeforeSmoothing(graph, *weighed);
}

Result<NamedTensors> FindNamedTensors(const Graph& float_graph, const Graph& placed,
                                      std::span<const std::string> patterns) {
  const auto matches = [&](const std::string& pattern, const Node& node) {
    return Matches(pattern, node.name) || Matches(pattern, float_graph.values[node.output].name);
  };
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(float_graph.nodes,
                             [&](auto& node) { return matches(pattern, node); })) {
      return InvalidArgument(fmt::format(
          "training.distill_tensors: '{}' matches no layer or tensor; `tare inspect` lists them",
          pattern));
    }
  }
  // Names may repeat, and then the order decides.
  std::multimap<std::string, ValueId> twins;
  auto latest = twins.end();
  for (const Node& node : placed.nodes) {
    if (node.origin == NodeOrigin::kUnsmoothing && latest != twins.end())
      latest->second = node.output;
    latest = twins.emplace(node.name, node.output);
  }
  NamedTensors tensors;
  for (const Node& node : float_graph.nodes) {
    const auto twin = twins.lower_bound(node.name);
    if (twin == twins.end() || twin->first != node.name) {
      return InvalidArgument(fmt::format("the quantized model has no layer '{}'", node.name));
    }
    if (std::ranges::any_of(patterns, [&](auto& pattern) { return matches(pattern, node); })) {
      if (placed.values[twin->second].is_equalized) {
        return InvalidArgument(
            fmt::format("training.distill_tensors: the output of '{}' was equalized, and is no "
                        "longer the float "
                        "model's; calibrate anew with this recipe",
                        node.name));
      }
      tensors.in_float.push_back(node.output);
      tensors.in_placed.push_back(twin->second);
    }
    twins.erase(twin);
  }
  return tensors;
}

}  // namespace tare
