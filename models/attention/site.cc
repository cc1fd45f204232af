#include "models/attention/site.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace tare::attention {
namespace {

// Between a softmax and either of its matrix multiplications.
constexpr int kMostSteps = 8;

bool OnlyScales(const Op& op) {
  const auto* table = As<LookupTable>(op);
  if (table == nullptr) return false;
  const double factor = table->expression(1);
  return std::ranges::all_of(std::array{-0x1p20, -1.0, 0.0, 0.25, 0x1p20},
                             [&](double x) { return table->expression(x) == x * factor; });
}

// With `rank` 3, the tensor lacks the axis of its one head.
std::optional<Heads> AsHeads(ValueId id, Shape shape, size_t rank, const Dim& tokens,
                             const Dim& size) {
  if (shape.size() != rank || !size.is_static()) return std::nullopt;
  if (rank == 3) shape.insert(shape.begin() + 1, 1);
  for (const std::vector<int32_t>& order : {std::vector{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 1, 2}}) {
    if (shape[order[1]] == tokens && shape[order[2]].is_static() && shape[order[3]] == size)
      return Heads{id, shape, order};
  }
  return std::nullopt;
}

class SiteFinder {
 public:
  explicit SiteFinder(const Graph& graph)
      : graph_(graph), producers_(FindProducers(graph)), readers_(graph.values.size()) {
    for (const Node& node : graph.nodes) {
      if (ReadsOnlyShape(node.op)) continue;
      for (const ValueId input : std::set(node.inputs.begin(), node.inputs.end()))
        readers_[input].push_back(&node);
    }
  }

  void LookAround(const Node& softmax, Sites& sites) {
    Site site{.name = softmax.name, .scores = softmax.inputs[0]};
    const Node* first = ProductBefore(site.scores, kMostSteps, site.side_operands);
    const Node* second = ProductAfter(softmax.output, kMostSteps);
    if (ShapeOf(site.scores).size() < 2 || first == nullptr || second == nullptr) return;
    for (const size_t rank : {4, 3}) {
      rank_ = rank;
      if (std::optional<Site> whole = WithOperands(site, first, second))
        return sites.found.push_back(*std::move(whole));
    }
    sites.unclear.push_back(site.name);
  }

 private:
  std::optional<Site> WithOperands(Site site, const Node* first, const Node* second) const {
    const Shape& scores = ShapeOf(site.scores);
    const Dim& tokens = scores.rbegin()[1];
    const Dim& key_size = ShapeOf(first->inputs[0]).back();
    const Dim& value_size = ShapeOf(second->output).back();
    std::optional<Heads> queries = SourceOf(first->inputs[0], tokens, key_size, nullptr);
    if (!queries && scores.size() == 4) {
      // The heads of a group may be rows of one matrix, with no tensor before that has them apart.
      const Shape apart{scores[0], scores[1], tokens, key_size};
      if (ElementCount(apart) == ElementCount(ShapeOf(first->inputs[0])))
        queries = AsHeads(first->inputs[0], apart, rank_, tokens, key_size);
    }
    const auto keys =
        SourceOf(first->inputs[1], ShapeOf(first->inputs[1]).back(), key_size, &site.past_keys);
    const auto values = SourceOf(second->inputs[1], ShapeOf(second->inputs[1]).rbegin()[1],
                                 value_size, &site.past_values);
    const auto result = EndOf(second->output, tokens, value_size);
    if (!queries || !keys || !values || !result || queries->value == keys->value ||
        keys->value == values->value || queries->value == values->value ||
        site.past_keys.has_value() != site.past_values.has_value())
      return std::nullopt;
    site.queries = *queries;
    site.keys = *keys;
    site.values = *values;
    site.result = *result;
    return site;
  }

  const Shape& ShapeOf(ValueId id) const { return graph_.values[id].shape; }
  const Node* Producer(ValueId id) const {
    return producers_[id] ? &graph_.nodes[*producers_[id]] : nullptr;
  }
  bool Varies(ValueId id) const {
    return !graph_.values[id].constant && !graph_.values[id].holds_integers();
  }
  static bool KeepsPlaces(const Op& op) { return IsElementwise(op) || As<Reshape>(op) != nullptr; }

  const Node* ProductBefore(ValueId id, int steps, std::vector<ValueId>& side_operands) const {
    const Node* node = Varies(id) ? Producer(id) : nullptr;
    if (node == nullptr || As<MatMul>(node->op) != nullptr) return node;
    if (steps == 0 || !KeepsPlaces(node->op)) return nullptr;
    for (const ValueId input : node->inputs) {
      const Node* product = ProductBefore(input, steps - 1, side_operands);
      if (product == nullptr) continue;
      for (const ValueId other : node->inputs) {
        if (other != input && !graph_.values[other].constant) side_operands.push_back(other);
      }
      return product;
    }
    return nullptr;
  }

  const Node* ProductAfter(ValueId id, int steps) const {
    for (const Node* node : readers_[id]) {
      if (As<MatMul>(node->op) != nullptr && node->inputs[0] == id) return node;
      if (steps == 0 || !KeepsPlaces(node->op)) continue;
      if (const Node* product = ProductAfter(node->output, steps - 1)) return product;
    }
    return nullptr;
  }

  // The tensor that the node only reorders, repeats or scales.
  std::optional<ValueId> Forwarded(const Node& node) const {
    const Op& op = node.op;
    if (!Reorders(op) && !Concatenates(op) && !OnlyScales(op) && As<Pad>(op) == nullptr &&
        As<Select>(op) == nullptr && As<Gather>(op) == nullptr)
      return std::nullopt;
    std::set<ValueId> data;
    for (const ValueId input : node.inputs) {
      if (Varies(input)) data.insert(input);
    }
    return data.size() == 1 ? std::optional(*data.begin()) : std::nullopt;
  }

  // The first operand, if the node joins the new tokens to as many as a float input has.
  std::optional<Heads> PastOf(const Node& node, const Dim& tokens, const Dim& size) const {
    const auto* concat = As<Concat>(node.op);
    if (concat == nullptr || node.inputs.size() != 2 ||
        ShapeOf(node.output)[concat->axis] != tokens)
      return std::nullopt;
    const Dim& length = ShapeOf(node.inputs[0])[concat->axis];
    const auto has_length = [&](const Port& input) {
      return Varies(input.value) && std::ranges::count(ShapeOf(input.value), length) > 0;
    };
    if (!length.is_name() || std::ranges::none_of(graph_.inputs, has_length)) return std::nullopt;
    // The input may have names for its other sizes too.
    Shape shape = ShapeOf(node.output);
    shape[concat->axis] = length;
    return AsHeads(node.inputs[0], shape, rank_, length, size);
  }

  // The earliest tensor with heads that a multiplication's operand is made from.
  std::optional<Heads> SourceOf(ValueId operand, Dim tokens, const Dim& size,
                                std::optional<Heads>* past) const {
    std::optional<Heads> source;
    for (std::optional id = operand; id;) {
      if (const auto heads = AsHeads(*id, ShapeOf(*id), rank_, tokens, size)) source = heads;
      const Node* node = Producer(*id);
      if (node == nullptr) break;
      const auto joined = past != nullptr && !*past ? PastOf(*node, tokens, size) : std::nullopt;
      if (joined) {
        *past = joined;
        id = node->inputs[1];
        tokens = ShapeOf(*id)[As<Concat>(node->op)->axis];
        source.reset();
      } else {
        id = Forwarded(*node);
      }
    }
    return source;
  }

  // The last tensor with heads that a multiplication's result is reordered into.
  std::optional<Heads> EndOf(ValueId id, const Dim& tokens, const Dim& size) const {
    std::optional<Heads> end;
    for (;; id = readers_[id][0]->output) {
      if (const auto heads = AsHeads(id, ShapeOf(id), rank_, tokens, size)) end = heads;
      if (readers_[id].size() != 1 || !Reorders(readers_[id][0]->op)) return end;
    }
  }

  const Graph& graph_;
  std::vector<std::optional<size_t>> producers_;
  std::vector<std::vector<const Node*>> readers_;
  // Of the tensors that are taken for heads.
  size_t rank_ = 4;
};

}  // namespace

Sites FindSites(const Graph& graph) {
  SiteFinder finder(graph);
  Sites sites;
  for (const Node& node : graph.nodes) {
    if (As<Softmax>(node.op) != nullptr) finder.LookAround(node, sites);
  }
  return sites;
}

bool IsPaddingMask(const Graph& graph, const Port& input) {
  const Value& value = graph.values[input.value];
  return value.holds_integers() && value.shape.size() == 2 &&
         input.name.find("mask") != input.name.npos;
}

bool IsTokenPositions(const Graph& graph, const Port& input) {
  return graph.values[input.value].holds_integers() &&
         (input.name == "position_ids" || input.name == "cache_position");
}

}  // namespace tare::attention
