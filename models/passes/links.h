#ifndef TARE_MODELS_PASSES_LINKS_H_
#define TARE_MODELS_PASSES_LINKS_H_

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "models/graph/graph.h"

namespace tare::passes {

// Who computes and who reads each value, for a pass that edits nodes in place.
class Links {
 public:
  explicit Links(Graph& graph)
      : graph_(graph), readers_(CountReaders(graph)), producers_(FindProducers(graph)) {}

  // Null for an input or a constant.
  Node* Producer(ValueId value) const {
    const std::optional<size_t>& index = producers_[value];
    return index ? &graph_.nodes[*index] : nullptr;
  }

  // Also null if the value has a second reader, or is an output as well.
  Node* PrivateProducer(ValueId value) const {
    return readers_[value] == 1 ? Producer(value) : nullptr;
  }

  // Hands the node's output to the private producer of its first input. The node
  // is left with an output that nothing needs.
  void Bypass(Node& node) {
    Node& producer = *Producer(node.inputs[0]);
    std::swap(producers_[producer.output], producers_[node.output]);
    std::swap(producer.output, node.output);
  }

 private:
  Graph& graph_;
  std::vector<int> readers_;
  std::vector<std::optional<size_t>> producers_;
};

}  // namespace tare::passes

#endif  // TARE_MODELS_PASSES_LINKS_H_
