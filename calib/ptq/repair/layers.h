#ifndef TARE_CALIB_PTQ_REPAIR_LAYERS_H_
#define TARE_CALIB_PTQ_REPAIR_LAYERS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "models/graph/graph.h"

// The layers of a float graph, as they are in the graphs that are placed from it.
namespace tare::repair {

// The bits that stand for a float.
inline constexpr int32_t kFloatBits = 32;

// Whether the node's result is what it reads, but for order, rounding and smoothing.
bool PassesOn(const Node& node);

// For each node of a float graph, or of any that was placed from it: the layer of the float graph
// that it belongs to, counted among those that do not pass on. Empty for those that do.
std::vector<std::optional<size_t>> NumberLayers(const Graph& graph);

// The nodes of a float graph that are those layers.
std::vector<const Node*> LayersOf(const Graph& float_graph);

// How a placed graph computes a layer.
struct LayerPrecision {
  struct Input {
    // Of the tensor that the layer reads, and the fewest that its values had since they were
    // computed.
    int32_t own_bits = kFloatBits;
    int32_t least_bits = kFloatBits;
  };

  std::vector<Input> inputs;
  bool is_dynamic = false;
  int32_t weight_bits = kFloatBits;
  int32_t output_bits = kFloatBits;
};

// For each layer, and then for one more, whose inputs are the judged tensors.
std::vector<LayerPrecision> DescribeLayers(const Graph& placed);

}  // namespace tare::repair

#endif  // TARE_CALIB_PTQ_REPAIR_LAYERS_H_
