#ifndef TARE_CALIB_SCHEME_RECIPE_RECIPE_H_
#define TARE_CALIB_SCHEME_RECIPE_RECIPE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "calib/base/interface/extensions.h"
#include "calib/base/interface/quality.h"

// All that a user can choose about quantizing a model. docs/reference/recipes.md has the keys.
namespace tare {

// As an observer or a method: the quantizer has none.
inline constexpr const char* kNone = "none";

// For weights or for activations. What a rule leaves out stays as it was.
struct QuantizerRecipe {
  std::optional<int32_t> bits;
  // Other widths that a search may choose. They include `bits`.
  std::optional<std::vector<int32_t>> candidates;
  std::optional<GridKind> grid;
  std::optional<std::string> observer;
  Settings observer_settings;
  std::optional<std::string> method;
  Settings method_settings;
  // Weights: a scale for each output channel, not one for all.
  std::optional<bool> per_channel;
  // Weights below 8 bits, of a dynamic linear layer or an embedding: how many neighbours in a row
  // share a step and a zero point. With 0, the whole row does.
  std::optional<int32_t> block_size;
  // Weights: at 8 bits, -128 too, which the device does not take.
  std::optional<bool> full_range;
  // Activations: a symmetric grid keeps its negative half even if nothing is negative.
  std::optional<bool> always_signed;
  // Activations: multiplies the observer's range, for samples that reach further than any it saw.
  std::optional<double> headroom;

  bool operator==(const QuantizerRecipe&) const = default;
};

// Applies to the layers that match both patterns. A later rule wins.
struct Rule {
  enum class Output : uint8_t { kFloat, kInt16 };

  std::string name = "*";
  std::string op = "*";
  std::optional<bool> keep_float;
  QuantizerRecipe weights;
  // Of the tensors that the layer reads.
  QuantizerRecipe activations;
  // "recipe.toml:12", for errors.
  std::string origin;
  // Of a layer with weights: what it gives, without rounding to int8 first.
  std::optional<Output> output;
  // Of a convolution or a linear layer: whether it quantizes its input on each call.
  std::optional<bool> dynamic;
};

// Quantizes the inputs of matrix products on each call, and so needs no data. All else is float,
// but for embeddings.
struct DynamicRecipe {
  enum class Mode : uint8_t { kOff, kPerRow, kPerTensor, kOnnx };

  Mode mode = Mode::kOff;
  int32_t bits = 8;
  bool is_signed = false;
  // By default, in the per-tensor mode at 8 bits.
  std::optional<bool> reduce_range;

  bool is_on() const { return mode != Mode::kOff; }
};

struct CalibrationRecipe {
  enum class Reconstruction : uint8_t { kOff, kLayers, kBlocks };

  int64_t samples = 512;
  // The share of them that only judges each method. With 0, every method is kept unjudged.
  double held_out = 0;
  bool equalization = true;
  // Whether equalization also takes small gains for narrow weights. By default, before training.
  std::optional<bool> equalize_weights;
  bool bias_correction = true;
  bool scale_search = false;
  // By default, if there are weights in blocks.
  std::optional<bool> gptq;
  // These two are off by default. They are written only if set, since a checkpoint compares its
  // recipe's text.
  std::optional<bool> compensation;
  std::optional<bool> keep_outliers;
  Reconstruction reconstruction = Reconstruction::kOff;
  // For each block. By default a large model takes fewer.
  std::optional<int64_t> reconstruction_steps;
  // The share of a narrow tensor's values that stay float in each of those steps.
  double activation_drop = 0.5;
  // For the activations that those three methods keep.
  int64_t cache_megabytes = 2000;
  // Whether the model's inputs and outputs, and a softmax's, are observed and
  // learned like other tensors. Otherwise their grids span all that was seen.
  bool clip_ends = false;
  // How much of the spread among its input's channels a hybrid layer's weights take over. With 0,
  // the input is not even centred.
  double smoothing = 0.5;

  int64_t cache_bytes() const { return cache_megabytes * 1'000'000; }
  // Whether a method goes on from the calibrated model, with more passes over the data.
  bool refines() const {
    return scale_search || gptq == true || compensation == true ||
           reconstruction != Reconstruction::kOff;
  }
};

// For each OutputKind, the patterns of the outputs that the user says are of it.
using OutputKinds = std::array<std::optional<std::vector<std::string>>, kOutputKindNames.size()>;

// Its keys are written only if set, since a checkpoint compares its recipe's text.
struct QualityRecipe {
  std::optional<double> floor;
  std::optional<bool> repair;
  OutputKinds kinds;

  double floor_db() const { return floor.value_or(20); }
  bool repairs() const { return repair.value_or(true); }
};

struct TrainingRecipe {
  enum class Loss : uint8_t {
    kDistill,
    kDistillKl,
    kDistillMse,
    kDistillQuality,
    kDistillTokens,
    kCrossEntropy,
    kCausalLm,
    kMse
  };
  enum class Optimizer : uint8_t { kAdamW, kSgd };
  enum class Schedule : uint8_t { kCosine, kConstant };
  enum class BatchNorm : uint8_t { kFrozen, kLive };
  enum class WeightRounding : uint8_t { kAlways, kGradual };

  // Whether Tare fits the start, the length, the rates and the loss to the model and its data.
  bool adaptive = true;
  // Without either, Tare chooses the length.
  std::optional<int64_t> epochs;
  std::optional<int64_t> steps;
  std::optional<int64_t> batch_size;
  // Gradients are summed over parts of this many samples. By default only a transformer has parts.
  std::optional<int64_t> micro_batch_size;
  // The share of the data that chooses the best model, and is not trained on.
  std::optional<double> held_out;
  // Whether it trains on varied copies of the samples. By default, where that is safe and needed.
  std::optional<bool> augment;
  // Shifts each image by up to this many pixels.
  int32_t crop = 0;
  bool flip = false;

  Loss loss = Loss::kDistill;
  // The default follows the spread of the float model's logits.
  std::optional<double> temperature;
  // Of the last feature map's error, which distill-kl adds.
  double feature_weight = 1;
  // Patterns of tensors to distil in place of the outputs.
  std::vector<std::string> distill_tensors;
  // Trains on (1 - mixed_lambda) * float loss + mixed_lambda * quantized loss.
  bool mixed = false;
  double mixed_lambda = 0.2;

  Optimizer optimizer = Optimizer::kAdamW;
  // Each optimizer has its own defaults.
  std::optional<double> learning_rate;
  std::optional<double> scale_learning_rate;
  // Whether learning_rate is in units of each parameter's own size.
  bool relative_rate = true;
  double momentum = 0.9;
  double weight_decay = 0;
  Schedule schedule = Schedule::kCosine;

  // These three are shares of all steps.
  double warm_up = 0.03;
  double freeze_observers_at = 0;
  double freeze_batch_norm_at = 0.5;

  BatchNorm batch_norm = BatchNorm::kFrozen;
  // Of narrow weights: in every step, or as in reconstruction, where a few at a time are fixed.
  WeightRounding weight_rounding = WeightRounding::kAlways;
  // A weight that turns back between two codes in more than this share of recent
  // steps is fixed. The limit falls to 0 before the end. With 1, none is fixed.
  double oscillation_limit = 0.45;

  // Whether the float model gives the targets.
  bool distills() const { return loss <= Loss::kDistillTokens; }
};

// What a run that is not adaptive takes, unless its recipe says otherwise.
inline constexpr int64_t kFixedEpochs = 5;
inline constexpr int64_t kFixedBatchSize = 32;
inline constexpr double kFixedHeldOut = 0.05;

struct Recipe {
  QuantizerRecipe weights;
  QuantizerRecipe activations;
  std::vector<Rule> rules;
  DynamicRecipe dynamic;
  CalibrationRecipe calibration;
  QualityRecipe quality;
  TrainingRecipe training;
  uint64_t seed = 0;
};

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_RECIPE_H_
