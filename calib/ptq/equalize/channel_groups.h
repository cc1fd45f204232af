#ifndef TARE_CALIB_PTQ_EQUALIZE_CHANNEL_GROUPS_H_
#define TARE_CALIB_PTQ_EQUALIZE_CHANNEL_GROUPS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "models/graph/graph.h"

namespace tare::equalize {

// An activation function that is x * gate(x), such as SiLU.
struct Gate {
  Expression gate;
  // Beyond this either way, the gate is shut or open for all that 8 bits can tell.
  float reach = 0;
};

std::optional<Gate> GateOf(const Node& node);

// Tensors whose channels can be divided by one set of positive factors, and the model still compute
// the same: the layers that write them divide, and those that read them multiply again.
struct ChannelGroup {
  std::vector<ValueId> values;
  // Those of them that are means, or follow from one, beside a reader of the whole tensor.
  std::vector<ValueId> pooled;
  // These three are indices of nodes.
  std::vector<size_t> writers;
  std::vector<size_t> readers;
  // Such activations commute with the factors if their gate gets the tensor as it was.
  std::vector<size_t> gated;
  // Whether an offset may be taken from each channel too: after one ReLU, and without padding.
  bool takes_offsets = false;
};

// The limits that one of the group's tensors is rounded within, beforehand or on each call.
std::optional<AffineParams> RoundingOf(const Graph& graph, const ChannelGroup& group, ValueId id);

// Of a placed graph, in the order of execution. Each holds a rounded value, and no `kept` one.
std::vector<ChannelGroup> FindChannelGroups(const Graph& graph, std::span<const ValueId> kept);

}  // namespace tare::equalize

#endif  // TARE_CALIB_PTQ_EQUALIZE_CHANNEL_GROUPS_H_
