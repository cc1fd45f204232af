#ifndef TARE_MODELS_EXPORTING_LOWER_H_
#define TARE_MODELS_EXPORTING_LOWER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "models/graph/graph.h"

namespace tare::exporting {

// The grid that other runtimes give a sigmoid or a softmax.
inline constexpr AffineParams kUnitGrid{1.0f / 256, INT8_MIN};

enum class Format : uint8_t { kOnnx, kTflite };

// Rewrites a frozen graph in the operators that other runtimes have integer kernels for:
//  - weights are int8 without zero points, and a matrix product reads a matrix;
//  - a channel affine of codes, and a table that scales or shifts, is a depthwise convolution;
//  - for TFLite, so is an average pool that counts all its taps, and a table that narrows: its own
//    operators for those round coarsely;
//  - SiLU is a sigmoid and a product, where that is within two steps;
//  - for ONNX, a pool pads by less than its size;
//  - arithmetic on integers and booleans is done in int32 or int64;
//  - for TFLite, layers that are not wholly int8 follow sixteen_by_eight.h.
// What IsHybridOfInt8 stays as it is.
// The tables that are left have their 256 entries, unless they are sigmoids.
Result<Graph> Lower(Graph frozen, Format format);

// Whether it is an embedding, or a linear layer of int8 values with a float result. Other runtimes
// have kernels for those.
bool IsHybridOfInt8(const Graph& graph, const Node& node);

// The limits of int8 or int16, whichever holds the grid's values.
AffineParams StorageOf(const AffineParams& grid);

// The limits that an exported operator's values must be clamped to, since those are not enough.
std::optional<AffineParams> NarrowLimits(const AffineParams& grid, const Bounds& bounds);

// Along an axis of a Pad without a constant, or of a ResizeNearest: each entry's source.
std::vector<int32_t> SourcesAlong(const Op& op, int32_t axis, int64_t input_size,
                                  int64_t output_size);

}  // namespace tare::exporting

#endif  // TARE_MODELS_EXPORTING_LOWER_H_
