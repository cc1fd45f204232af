#include "calib/scheme/recipe/presets.h"

#include "calib/scheme/recipe/recipe_file.h"

namespace tare {
namespace {

constexpr struct {
  std::string_view name;
  std::string_view toml;
} kPresets[] = {
    {"default", ""},

    {"int8", R"(
quality.repair = false
)"},
    {"best", R"(
[calibration]
samples = 1024
held_out = 0.125
scale_search = true
gptq = true
reconstruction = "blocks"
activation_drop = 0.25
[training]
weight_rounding = "gradual"
batch_size = 16
feature_weight = 0.3
scale_learning_rate = 0.002
)"},
    {"dynamic", R"(
dynamic.mode = "per-row"
)"},
    {"megengine", R"(
extends = "megengine-min-max"
activations = { observer = "moving-average", observer_settings.rate = 0.1 }
)"},
    {"megengine-min-max", R"(
extends = "int8"
weights = { observer = "minmax", method = "ste", per_channel = false }
activations = { observer = "minmax", method = "ste", grid = "symmetric", always_signed = true }
calibration = { equalization = false, bias_correction = false, clip_ends = true }
training = { adaptive = false, freeze_observers_at = 1, batch_norm = "live", freeze_batch_norm_at = 1, oscillation_limit = 1 }
)"},
    {"megengine-low-bit", R"(
extends = "megengine"
weights.bits = 4
activations.bits = 4
)"},
    {"megengine-calibration", R"(
extends = "megengine-min-max"
weights.method = "none"
activations = { observer = "l2", method = "none" }
)"},
    {"megengine-tqt", R"(
extends = "megengine-min-max"
weights = { observer = "none", method = "tqt" }
activations = { observer = "none", method = "tqt" }
)"},
    {"mct", R"(
extends = "int8"
weights = { observer = "mse", method = "ste", full_range = true }
activations = { observer = "mse", method = "ste", method_settings.learn_scale = true, grid = "power-of-two" }
calibration = { equalization = false, bias_correction = true, clip_ends = true }
training = { adaptive = false, freeze_observers_at = 0, oscillation_limit = 1 }
)"},
    {"yamle", R"(
extends = "int8"
calibration = { equalization = false, bias_correction = false, clip_ends = true }
[weights]
observer = "moving-average"
observer_settings.rate = 0.01
method = "ste"
per_channel = false
full_range = true
[activations]
observer = "moving-average"
observer_settings.rate = 0.01
method = "ste"
[training]
adaptive = false
epochs = 1
learning_rate = 1e-3
relative_rate = false
oscillation_limit = 1
freeze_observers_at = 1
)"},
    {"yamle-static", R"(
extends = "yamle"
weights = { observer = "l2", method = "none" }
activations = { observer = "l2", method = "none" }
)"},
    // At a rate of 1 each range is that of the latest tensor, as in dynamic quantization.
    {"archai-mixed", R"(
extends = "int8"
weights = { observer = "moving-average", observer_settings.rate = 1, method = "ste", per_channel = false }
activations = { observer = "moving-average", observer_settings.rate = 1, method = "ste" }
calibration = { equalization = false, bias_correction = false, clip_ends = true }
training = { adaptive = false, mixed = true, mixed_lambda = 0.2, freeze_observers_at = 1, oscillation_limit = 1 }
)"},

    {"archai-dynamic", R"(
extends = "int8"
weights = { observer = "minmax", method = "ste", per_channel = false }
dynamic.mode = "onnx"
calibration.smoothing = 0
training = { adaptive = false, mixed = true, mixed_lambda = 0.2, freeze_observers_at = 1, oscillation_limit = 1 }
)"},
};

}  // namespace

std::optional<std::string_view> FindPreset(std::string_view name) {
  for (const auto& preset : kPresets) {
    if (preset.name == name) return preset.toml;
  }
  return std::nullopt;
}

std::vector<std::string> PresetNames() {
  std::vector<std::string> names;
  for (const auto& preset : kPresets) names.emplace_back(preset.name);
  return names;
}

}  // namespace tare
