#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <variant>

#include "calib/base/text.h"
#include "calib/cli/commands.h"

namespace tare::cli {
namespace {

std::string BitsOrFloat(std::optional<int32_t> bits) {
  return bits ? std::to_string(*bits) : "float";
}

Json TensorAsJson(const TensorInfo& tensor) {
  Json entry{{"name", tensor.name}, {"type", tensor.type}, {"shape", Json::array()}};
  for (const auto& size : tensor.shape) {
    std::visit([&](const auto& each) { entry["shape"].push_back(each); }, size);
  }
  if (tensor.bits) entry["bits"] = *tensor.bits;
  if (const auto& params = tensor.quantization) {
    entry.update({{"scale", params->scale}, {"zero_point", params->zero_point}});
  }
  return entry;
}

// The inputs, layers and outputs of a model, for people and for programs.
class Listing {
 public:
  explicit Listing(const ModelInfo& model) : has_widths_(model.version || model.quantizers) {
    auto& heading = rows.emplace_back(std::vector<std::string>{"layer", "name", "output"});
    if (has_widths_) heading.insert(heading.end(), {"bits in", "weights", "out"});
    if (model.version) heading.insert(heading.end(), {"scale", "zero point"});
    for (const PortDetails& port : model.inputs) json["inputs"].push_back(AddPort("input", port));
    json["layers"] = Json::array();
    for (const LayerInfo& layer : model.layers) json["layers"].push_back(AddLayer(layer));
    for (const PortDetails& port : model.outputs)
      json["outputs"].push_back(AddPort("output", port));

    for (const auto& [output, input] : model.states) {
      facts.push_back({"state " + input, "from output " + output});
      json["states"].push_back({{"output", output}, {"input", input}});
    }
    for (const auto& [output, input] : model.likely_states) {
      facts.push_back({"likely a state", fmt::format("--state {}={}", output, input)});
      json["likely_states"].push_back({{"output", output}, {"input", input}});
    }
    if (model.kv_cache > 0) {
      facts.push_back({"key-value cache", fmt::format("{} tokens", model.kv_cache)});
      json["kv_cache"] = model.kv_cache;
    }
    if (model.takes_past_keys) facts.push_back({"likely a key-value cache", "--kv-cache TOKENS"});
    for (const auto& [name, size] : model.dimensions) {
      facts.push_back({"dimension " + name, fmt::format("{} unless resized", size)});
    }
    for (const auto& [key, text] : model.metadata) facts.push_back({"metadata " + key, text});
    if (!model.memory) return;
    const auto& [packed, arena, instruction_set] = *model.memory;
    facts.push_back({"file", FormatBytes(model.bytes)});
    facts.push_back({"packed weights", fmt::format("{} on {}, shared by all contexts",
                                                   FormatBytes(packed), instruction_set)});
    facts.push_back({"arena", FormatBytes(arena) + " for each context"});
    json.update({{"packed_weight_bytes", packed}, {"arena_bytes", arena}});
  }

  TextTable rows;
  TextTable facts;
  Json json;

 private:
  void AddRow(std::vector<std::string> row, const std::string& input_bits,
              const std::string& weight_bits, const TensorInfo& tensor) {
    std::vector<std::string> sizes;
    for (const auto& size : tensor.shape) {
      std::visit([&](const auto& each) { sizes.push_back(fmt::to_string(each)); }, size);
    }
    row.push_back(fmt::format("[{}]", fmt::join(sizes, ", ")));
    if (has_widths_) row.insert(row.end(), {input_bits, weight_bits, BitsOrFloat(tensor.bits)});
    if (const auto& params = tensor.quantization) {
      row.insert(row.end(),
                 {fmt::format("{:.4g}", params->scale), std::to_string(params->zero_point)});
    }
    rows.push_back(std::move(row));
  }

  Json AddPort(const std::string& kind, const PortDetails& port) {
    const std::string& name = port.tensor.name;
    AddRow({kind, name}, "", "", port.tensor);
    Json entry = TensorAsJson(port.tensor);
    if (port.source_type != "float32") entry["source_type"] = port.source_type;
    if (port.index_limit > 0) entry["index_limit"] = port.index_limit;
    if (port.only_value) {
      facts.push_back({"input " + name, fmt::format("must be {}", *port.only_value)});
      entry["only_value"] = *port.only_value;
    }
    if (!port.preprocessing.empty()) {
      facts.push_back({"preprocessing of " + name, port.preprocessing});
      entry["preprocessing"] = port.preprocessing;
    }
    if (!port.framing.empty()) {
      facts.push_back({"sound of " + name, port.framing});
      entry["framing"] = port.framing;
    }
    if (port.tolerance) {
      facts.push_back({"tolerance of " + name, fmt::format("{:.3g}", *port.tolerance)});
      entry["tolerance"] = *port.tolerance;
    }
    return entry;
  }

  Json AddLayer(const LayerInfo& layer) {
    Json entry{{"name", layer.name}, {"op", layer.op}, {"float", layer.is_float}};
    if (layer.activation_bits) entry["activation_bits"] = *layer.activation_bits;
    if (layer.weight_bits) entry["weight_bits"] = *layer.weight_bits;
    std::string weights = layer.has_weights ? BitsOrFloat(layer.weight_bits) : "";
    if (layer.block_size > 0) {
      entry["block_size"] = layer.block_size;
      weights += fmt::format(", blocks of {}", layer.block_size);
    }
    if (layer.is_dynamic) entry["dynamic"] = true;
    if (layer.fixed_order) entry["fixed_order"] = true;
    entry["output"] = TensorAsJson(layer.output);
    AddRow({layer.summary, layer.name},
           layer.is_dynamic ? "dynamic" : BitsOrFloat(layer.activation_bits), weights,
           layer.output);
    return entry;
  }

  bool has_widths_;
};

// "percentile percentile=99"
std::string WithSettings(std::string name, const Settings& settings) {
  for (const auto& [key, value] : settings) name += fmt::format(" {}={:g}", key, value);
  return name;
}

void AddQuantizers(const std::vector<QuantizerInfo>& quantizers, Answer& answer) {
  TextTable rows{{"point", "name", "bits", "grid", "observer", "method"}};
  Json& list = answer.json["points"] = Json::array();
  for (const QuantizerInfo& each : quantizers) {
    rows.push_back({each.target, each.name,
                    each.candidates.size() > 1 ? fmt::format("{} of {}", each.bits, each.candidates)
                                               : std::to_string(each.bits),
                    each.grid + (each.per_channel ? ", per channel" : ""),
                    WithSettings(each.observer, each.observer_settings),
                    WithSettings(each.method, each.method_settings)});
    list.push_back({{"name", each.name},
                    {"target", each.target},
                    {"layers", each.layers},
                    {"bits", each.bits},
                    {"candidates", each.candidates},
                    {"grid", each.grid},
                    {"per_channel", each.per_channel},
                    {"observer", each.observer},
                    {"observer_settings", each.observer_settings},
                    {"method", each.method},
                    {"method_settings", each.method_settings}});
  }
  answer.text += "\n" + FormatTable(rows);
}

std::string DescribeKind(const ModelInfo& model) {
  const char* limit = model.simulate_only ? ", simulate-only" : "";
  if (model.quantizers) return fmt::format("float, planned as {}{}", model.precision, limit);
  if (!model.version) return "float, as Tare imports it";
  if (model.simulate_only) return model.precision + limit;
  return model.precision + ", exact";
}

}  // namespace

Result<Answer> Inspect(const Options& options) {
  const RecipeOptions& recipe = options.recipe;
  const bool planned = !recipe.name.empty() || recipe.weight_bits || recipe.activation_bits;
  TARE_ASSIGN_OR_RETURN(
      const ModelInfo model,
      tare::Inspect(options.model, planned ? std::optional(recipe) : std::nullopt, options.call));
  const Listing listing(model);
  Answer answer{
      fmt::format("{}: {}, {}, {}, {}\n{}\n{}", options.model.path.string(), DescribeKind(model),
                  FormatBytes(model.bytes), FormatCount(std::ssize(model.layers), "layer"),
                  FormatCount(model.weights, "weight"), FormatTable(listing.facts),
                  FormatTable(listing.rows)),
      {{"format", model.format}, {"bytes", model.bytes}}};
  if (model.version) answer.json["version"] = *model.version;
  answer.json.update({{"exact", model.exact},
                      {"simulate_only", model.simulate_only},
                      {"precision", model.precision},
                      {"float_ops", model.float_ops},
                      {"weights", model.weights},
                      {"dimensions", model.dimensions},
                      {"metadata", model.metadata}});
  answer.json.update(listing.json);
  if (model.quantizers) AddQuantizers(*model.quantizers, answer);
  return answer;
}

}  // namespace tare::cli
