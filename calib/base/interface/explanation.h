// Public; include tare_host.h.
#ifndef TARE_CALIB_BASE_INTERFACE_EXPLANATION_H_
#define TARE_CALIB_BASE_INTERFACE_EXPLANATION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "calib/base/interface/quality.h"

// Where a quantized model's error is, and what would lessen it.
namespace tare::explain {

// A healthy int8 model is at 20 to 40 dB.
inline constexpr double kPoorSqnrDb = 10;

struct LayerError {
  std::string name;
  std::string op;
  // 0 for float, or for none.
  int32_t weight_bits = 0;
  int32_t input_bits = 0;
  // The SQNR of its result, before that is rounded: from the float model's inputs, and from the
  // simulator's.
  double alone_db = 0;
  double accumulated_db = 0;
  // The power of the noise that its roundings cause in the worst check, over the signal's; and that
  // as a share of all layers'.
  double output_error = 0;
  double share = 0;
};

// Where a model leaves its float parent.
struct Fault {
  // Of its figures, only accumulated_db is measured.
  LayerError layer;
  // Those that make its inputs, back to the nearest with weights.
  std::vector<std::string> sources;
};

// Of the float model's values at a point.
struct ActivationRange {
  std::string name;
  int32_t bits = 0;
  // The ends of the values, and of the grid.
  double lowest = 0;
  double highest = 0;
  double grid_min = 0;
  double grid_max = 0;
  // The share that lies more than half a step beyond the grid.
  double clipped = 0;
  // Equal bins from the lowest to the highest.
  std::vector<int64_t> counts;
};

struct WeightRange {
  std::string layer;
  int32_t bits = 0;
  int64_t channels = 0;
  // For each channel, or for each run of neighbours if there are many: the ends of the float
  // weights, and of their grids.
  std::vector<float> lowest;
  std::vector<float> highest;
  std::vector<float> grid_min;
  std::vector<float> grid_max;
};

struct FloatLayer {
  std::string name;
  std::string op;
};

struct Suggestion {
  // What it does and what it costs, as a sentence.
  std::string change;
  // Lines of a recipe.
  std::string recipe;
  // How much of its layer's output_error it removes. Empty if it is not about one layer.
  std::optional<double> error_removed;
  // What the worst check would be then.
  std::optional<QualityCheck> result;
};

struct Explanation {
  // The calls that all of this was measured on.
  int64_t calls = 0;
  std::vector<LayerError> layers;
  std::vector<ActivationRange> activations;
  std::vector<WeightRange> weights;
  std::vector<FloatLayer> float_layers;
  std::vector<Suggestion> suggestions;
};

}  // namespace tare::explain

#endif  // TARE_CALIB_BASE_INTERFACE_EXPLANATION_H_
