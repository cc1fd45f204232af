#include "calib/ptq/refine/blocks.h"

#include <algorithm>
#include <cstdint>

#include "models/graph/roles.h"
#include "models/quant/placement.h"

namespace tare::refine {
namespace {

// A position lies before the needed node with that index.
class Cutter {
 public:
  Cutter(const Graph& graph, std::span<const ValueId> results)
      : graph_(graph),
        unquantizable_(FindUnquantizable(graph)),
        born_(graph.values.size()),
        dead_(graph.values.size()) {
    std::vector<bool> needed(graph.values.size());
    for (const ValueId id : results) needed[id] = true;
    for (size_t i = graph.nodes.size(); i-- > 0;) {
      if (!needed[graph.nodes[i].output]) continue;
      nodes_.push_back(i);
      for (const ValueId id : ActivationInputs(graph.nodes[i])) needed[id] = true;
    }
    std::ranges::reverse(nodes_);
    for (size_t position = 0; position < size(); ++position) {
      born_[NodeAt(position).output] = position + 1;
      for (const ValueId id : ActivationInputs(NodeAt(position))) dead_[id] = position + 1;
    }
    for (const ValueId id : results) dead_[id] = size() + 1;
  }

  size_t size() const { return nodes_.size(); }

  size_t EndOfBlock(size_t begin, int fewest_products) const {
    // A transformer's attention has six, and an inverted residual with its gate five.
    const int most_products = fewest_products == 1 ? 1 : 8;
    // A small classifier is fitted whole.
    const int most_before_mean = begin == 0 ? most_products * 3 / 2 : most_products;
    size_t best = size();
    int64_t least = INT64_MAX;
    int products = 0;
    for (size_t position = begin; position < size();) {
      const Node& node = NodeAt(position++);
      products += IsProduct(node.op) ? 1 : 0;
      if (products > most_before_mean) break;
      if (products > 0 && EndsInMeanAt(position)) return position;
      if (products < fewest_products || products > most_products) continue;
      const int64_t count =
          std::ranges::count_if(InUseAt(position), [&](ValueId id) { return !unquantizable_[id]; });
      // An activation function stays with its layer.
      const bool extends = best == position - 1 && !IsProduct(node.op);
      if (count < least || (count == least && extends)) {
        least = count;
        best = position;
      }
    }
    return best;
  }

  Block Between(size_t begin, size_t end) const {
    Block block;
    for (size_t position = begin; position < end; ++position)
      block.nodes.push_back(nodes_[position]);
    for (const ValueId id : InUseAt(begin)) {
      const auto reads = [&](size_t node) {
        return std::ranges::count(graph_.nodes[node].inputs, id) > 0;
      };
      if (std::ranges::any_of(block.nodes, reads)) block.inputs.push_back(id);
    }
    for (const ValueId id : InUseAt(end)) {
      (born_[id] > begin ? block.outputs : block.passing).push_back(id);
    }
    return block;
  }

 private:
  const Node& NodeAt(size_t position) const { return graph_.nodes[nodes_[position]]; }

  // A few means are too little to fit many weights to, so a block ends before a classifier's.
  bool EndsInMeanAt(size_t position) const {
    if (position == size()) return false;
    const Node& node = NodeAt(position);
    return (As<Reduction>(node.op) != nullptr || As<AveragePool>(node.op) != nullptr) &&
           InUseAt(position + 1) == std::vector{node.output};
  }

  std::vector<ValueId> InUseAt(size_t position) const {
    std::vector<ValueId> values;
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      if (!graph_.values[id].constant && born_[id] <= position && position < dead_[id]) {
        values.push_back(id);
      }
    }
    return values;
  }

  const Graph& graph_;
  std::vector<bool> unquantizable_;
  std::vector<size_t> nodes_;
  // For each value, the first position at which it is there, and at which it is no longer needed.
  std::vector<size_t> born_;
  std::vector<size_t> dead_;
};

}  // namespace

std::vector<Block> FindBlocks(const Graph& graph, std::span<const ValueId> results,
                              int fewest_products) {
  const Cutter cutter(graph, results);
  std::vector<Block> blocks;
  for (size_t begin = 0; begin < cutter.size();) {
    const size_t end = cutter.EndOfBlock(begin, fewest_products);
    blocks.push_back(cutter.Between(begin, end));
    begin = end;
  }
  return blocks;
}

}  // namespace tare::refine
