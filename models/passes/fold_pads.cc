#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/graph/sentinel.h"
#include "models/passes/links.h"
#include "models/passes/passes.h"

namespace tare::passes {
namespace {

bool IsNonNegative(const Expression& expression) {
  const std::optional<Bounds> clamp = expression.AsClamp();
  const Function last = expression.terms().back().function;
  return (clamp && clamp->min >= 0) || last == Function::kAbs || last == Function::kExp ||
         last == Function::kSigmoid || last == Function::kSoftplus;
}

std::vector<bool> FindNonNegative(const Graph& graph) {
  std::vector<bool> known(graph.values.size());
  for (const Node& node : graph.nodes) {
    if (const Bounds* bounds = BoundsOf(node.op)) {
      known[node.output] = bounds->min >= 0;
    } else if (const auto* table = As<LookupTable>(node.op)) {
      known[node.output] = IsNonNegative(table->expression);
    } else if (RuleOf(node.op) == QuantRule::kSharedGrid) {
      const auto* pad = As<Pad>(node.op);
      known[node.output] = (pad == nullptr || pad->value >= 0) &&
                           std::ranges::all_of(node.inputs, [&](ValueId x) { return known[x]; });
    }
  }
  return known;
}

// Whether an operator states a size that another derives. Folding a Pad on a
// named axis would rename the sizes after it.
bool NamesDerivedSizes(const Graph& graph) {
  std::set<std::string> given;
  for (const Port& input : graph.inputs) {
    const Dim count = ElementCount(graph.values[input.value].shape);
    given.insert(count.names().begin(), count.names().end());
  }
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    Op op = node.op;
    return std::ranges::any_of(StatedDims(op), [&](const Dim* dim) {
      return !std::ranges::all_of(dim->names(),
                                  [&](const std::string& name) { return given.contains(name); });
    });
  });
}

Window2d Widened(Window2d window, const Pad& pad) {
  window.height.pad_before += pad.before[1];
  window.height.pad_after += pad.after[1];
  window.width.pad_before += pad.before[2];
  window.width.pad_after += pad.after[2];
  return window;
}

bool IsPadded(const WindowAxis& axis) { return axis.pad_before > 0 || axis.pad_after > 0; }

// True only if no window holds padding alone.
bool AlwaysSeesData(const Window2d& window, const Shape& input) {
  const auto for_any_size = [](const WindowAxis& axis) {
    return axis.dilation == 1 && std::max(axis.pad_before, axis.pad_after) < axis.size;
  };
  return (input[1].is_static() || for_any_size(window.height)) &&
         (input[2].is_static() || for_any_size(window.width)) &&
         InferShape(MaxPool{window}, {&input, 1}).ok();
}

// Makes `op` do the padding of `input` too, if that gives the same results.
bool Fold(Op& op, const Pad& pad, const Shape& input, bool is_non_negative) {
  if (auto* conv = As<Conv>(op); conv != nullptr && pad.value == 0) {
    conv->window = Widened(conv->window, pad);
    return true;
  }
  if (auto* pool = As<AveragePool>(op); pool != nullptr && pad.value == 0) {
    if (!pool->count_padding && (IsPadded(pool->window.height) || IsPadded(pool->window.width))) {
      return false;
    }
    *pool = {Widened(pool->window, pad), true};
    return true;
  }
  auto* pool = As<MaxPool>(op);
  const bool never_wins = IsSentinel(pad.value) || (pad.value <= 0 && is_non_negative);
  if (pool == nullptr || !never_wins || !AlwaysSeesData(Widened(pool->window, pad), input)) {
    return false;
  }
  pool->window = Widened(pool->window, pad);
  return true;
}

bool PadsOnlyTheImage(const Pad& pad) {
  return pad.mode == PadMode::kConstant && pad.before.size() == 4 &&
         std::max({pad.before[0], pad.after[0], pad.before[3], pad.after[3]}) == 0;
}

}  // namespace

void FoldPads(Graph& graph) {
  const Links links(graph);
  const std::vector<bool> non_negative = FindNonNegative(graph);
  const bool may_rename = !NamesDerivedSizes(graph);
  for (Node& node : graph.nodes) {
    while (const Node* first = links.PrivateProducer(node.inputs[0])) {
      const auto* pad = As<Pad>(first->op);
      if (pad == nullptr || !PadsOnlyTheImage(*pad)) break;
      const ValueId input = first->inputs[0];
      const Shape& shape = graph.values[input].shape;
      if (!may_rename && !(shape[1] * shape[2]).is_static()) break;
      if (!Fold(node.op, *pad, shape, non_negative[input])) break;
      node.inputs[0] = input;
    }
  }
}

}  // namespace tare::passes
