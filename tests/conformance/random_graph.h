#ifndef TARE_TESTS_CONFORMANCE_RANDOM_GRAPH_H_
#define TARE_TESTS_CONFORMANCE_RANDOM_GRAPH_H_

#include <cstdint>
#include <random>
#include <vector>

#include "calib/data/dataset.h"
#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

namespace tare::conformance {

// What a random model stresses.
enum class Flavor : uint8_t {
  // Scales as calibration chooses them.
  kCalibrated,
  // Scales are powers of two, so that many results fall on a rounding tie.
  kTies,
  // Weights and inputs, integers too, are at their limits, and outputs far past theirs.
  kSaturated,
};

// How the layers of a random model are computed.
enum class Widths : uint8_t {
  kInt8,
  // 2 to 8 bits, chosen for each tensor.
  kNarrow,
  // The same, with some layers kept in float.
  kNarrowOrFloat,
  kFloat,
  // As a detector's decoding where an operator may be part of that. The others are int8.
  kDecoding,
  // In float, except for embeddings and for convolutions and linear layers, which are dynamic.
  // Their weights have 2 to 8 bits.
  kDynamic,
  // Every activation has 16 bits.
  kInt16,
  // Each layer has any precision, with activations of 2 to 16 bits.
  kMixed,
};

// A float graph under construction, and the randomness that it is drawn from.
class RandomGraph {
 public:
  // The seed also picks the flavor.
  explicit RandomGraph(uint32_t seed);

  Graph& graph() { return graph_; }
  Flavor flavor() const { return flavor_; }
  std::vector<int64_t> SizesOf(ValueId value) const;
  ElementType TypeOf(ValueId value) const { return graph_.values[value].type; }

  // Both ends included.
  int32_t Int(int32_t min, int32_t max);
  float Real(float min, float max);
  bool OneIn(int32_t n) { return Int(1, n) == 1; }
  // Any but float32.
  ElementType DrawIntegerType();

  // Small and odd, with a last axis that is sometimes past a kernel's tile.
  std::vector<int64_t> DrawSizes(int32_t rank);
  ValueId Input(const std::vector<int64_t>& sizes, ElementType type = ElementType::kFloat32);
  ValueId Constant(const std::vector<int64_t>& sizes, float min, float max);
  ValueId Weights(const std::vector<int64_t>& sizes);
  ValueId Integers(const std::vector<int64_t>& sizes, ElementType type, int32_t min, int32_t max);
  // A tensor of this shape: one that is there already, a new input or a constant.
  ValueId Operand(const std::vector<int64_t>& sizes, ElementType type = ElementType::kFloat32);
  ValueId Append(Op op, std::vector<ValueId> inputs);

  // Data for each input: [samples, ...shape].
  std::vector<Array> DrawData(int64_t samples);
  // Scales the floats towards the subnormal ones, or sets some to zeros, infinities and the like.
  void AddExtremes(std::vector<Array>& data);
  // The graph, calibrated on `data` and then bent to the flavor.
  Graph Calibrate(const std::vector<Array>& data, Widths widths);

 private:
  Recipe DrawRecipe(Widths widths);
  int64_t DrawInteger(ElementType type);
  void Narrow(AffineParams& grid);
  void Bend(AffineParams& grid);

  std::mt19937 random_;
  Flavor flavor_;
  Graph graph_;
};

}  // namespace tare::conformance

#endif  // TARE_TESTS_CONFORMANCE_RANDOM_GRAPH_H_
