// What Inspect returns. Public; include tare_host.h.
#ifndef TARE_CALIB_API_MODEL_INFO_H_
#define TARE_CALIB_API_MODEL_INFO_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "calib/base/interface/extensions.h"

namespace tare {

struct TensorInfo {
  std::string name;
  // "int8", "int16" or "float32"
  std::string type;
  // Numbers, or formulas where they depend on named dimensions.
  std::vector<std::variant<int64_t, std::string>> shape;
  // Empty for a float tensor.
  std::optional<int32_t> bits;
  // Only a .tare file has them.
  std::optional<AffineParams> quantization;
};

// An input or an output.
struct PortDetails {
  TensorInfo tensor;
  // Its type in the source model.
  std::string source_type;
  // If above 0, it holds indices below this.
  int64_t index_limit = 0;
  // One line for people, or empty.
  std::string preprocessing;
  // Of the self-test of a file from before float layers were bit-reproducible.
  std::optional<float> tolerance;
  // Of an input that must have one value, such as a sample rate.
  std::optional<int64_t> only_value;
  // Of an input of sound: one line for people, or empty.
  std::string framing;
};

// An output that is an input of the next call.
struct StateInfo {
  std::string output;
  std::string input;
};

struct LayerInfo {
  std::string name;
  std::string op;
  // "conv 3x3, relu"
  std::string summary;
  bool is_float = false;
  bool is_dynamic = false;
  bool fixed_order = false;
  bool has_weights = false;
  // Each is empty for float.
  std::optional<int32_t> activation_bits;
  std::optional<int32_t> weight_bits;
  // 0 unless its weights are in blocks.
  int32_t block_size = 0;
  TensorInfo output;
};

// What a recipe gives one quantizer, by the recipe's names.
struct QuantizerInfo {
  std::string name;
  std::string target;
  std::vector<std::string> layers;
  int32_t bits = 0;
  std::vector<int32_t> candidates;
  std::string grid;
  bool per_channel = false;
  std::string observer;
  Settings observer_settings;
  std::string method;
  Settings method_settings;
};

// What the runtime allocates besides the file, for one thread at the default sizes.
struct MemoryInfo {
  int64_t packed_weight_bytes = 0;
  int64_t arena_bytes = 0;
  std::string instruction_set;
};

struct ModelInfo {
  // "tare", "onnx" or "tflite"
  std::string format;
  int64_t bytes = 0;
  // Of a .tare file's format.
  std::optional<int32_t> version;
  bool exact = false;
  bool simulate_only = false;
  std::string precision;
  int64_t float_ops = 0;
  // Tied weights count once.
  int64_t weights = 0;
  std::map<std::string, int64_t> dimensions;
  std::map<std::string, std::string> metadata;
  std::vector<PortDetails> inputs;
  std::vector<LayerInfo> layers;
  std::vector<PortDetails> outputs;
  std::optional<MemoryInfo> memory;
  // With a recipe.
  std::optional<std::vector<QuantizerInfo>> quantizers;
  std::vector<StateInfo> states;
  // Of a float model: other pairs that look like states.
  std::vector<StateInfo> likely_states;
  // The tokens that its key-value cache holds, or 0.
  int32_t kv_cache = 0;
  // Of a float model without one: whether it has inputs for past keys and values.
  bool takes_past_keys = false;
};

}  // namespace tare

#endif  // TARE_CALIB_API_MODEL_INFO_H_
