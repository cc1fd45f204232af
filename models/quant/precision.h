#ifndef TARE_MODELS_QUANT_PRECISION_H_
#define TARE_MODELS_QUANT_PRECISION_H_

#include <cstdint>
#include <span>

#include "models/graph/graph.h"

// What the grids of a graph say about how it is computed.
namespace tare {

inline constexpr int32_t kFewestBits = 2;
// Of the int8 kernels. Wider weights are only simulated.
inline constexpr int32_t kDeviceBits = 8;
inline constexpr int32_t kMostBits = 16;

// A grid of scale 1 with all the codes of that width.
constexpr AffineParams FullGrid(int32_t bits) {
  return {.min = -(1 << (bits - 1)), .max = (1 << (bits - 1)) - 1};
}

int32_t BitsOf(const AffineParams& grid);

// Its grid, or that of its first channel. Null if the value is float.
const AffineParams* AnyGridOf(const Value& value);

// Of any grid of the graph; kMostBits if it has none.
int32_t FewestBits(const Graph& graph);

// Whether the value has a grid that the device's int8 kernels take. Weights of 8
// bits must leave -128 out, which rules out a zero point.
bool IsInt8(const Value& value);

// Whether the node is computed wholly in int8.
bool IsInteger(const Graph& graph, const Node& node);

// The grids of the node's weights. Empty if it has none, or they are float.
std::span<const AffineParams> WeightGridsOf(const Graph& graph, const Node& node);

// Whether the node has quantized weights and a float result.
bool IsHybrid(const Graph& graph, const Node& node);

// Whether the node's sums of products are exact integers, which it scales in float: its weights are
// int8, and its input or its output is not.
bool ScalesInFloat(const Graph& graph, const Node& node);

// Whether some weights or a dynamic mode are beyond the device. Frozen, such a graph keeps float
// constants, rounded to their grids, and has no tables.
bool IsSimulateOnly(const Graph& graph);

}  // namespace tare

#endif  // TARE_MODELS_QUANT_PRECISION_H_
