#include <fmt/format.h>

#include <string>

#include "calib/cli/commands.h"
#include "calib/cli/inputs.h"
#include "calib/report/text.h"
#include "sdk/format/reader.h"

namespace tare::cli {
namespace {

// Sizes are numbers, or strings where they depend on named dimensions.
Json Describe(const std::string& name, const Value& value) {
  Json json{{"name", name}, {"type", value.grid ? "int8" : "float32"}, {"shape", Json::array()}};
  for (const Dim& dim : value.shape) {
    json["shape"].push_back(dim.is_static() ? Json(dim.factor()) : Json(dim.ToString()));
  }
  if (value.grid) {
    json["scale"] = value.grid->scale;
    json["zero_point"] = value.grid->zero_point;
  }
  return json;
}

std::vector<std::string> Row(const std::string& kind, const std::string& name, const Value& value) {
  if (!value.grid) return {kind, name, ToString(value.shape)};
  return {kind, name, ToString(value.shape), fmt::format("{:.4g}", value.grid->scale),
          std::to_string(value.grid->zero_point)};
}

// "conv 3x3, max(x, 0)"
std::string Summarize(const Op& op) {
  std::string text(tare::NameOf(op));
  if (const auto* conv = As<Conv>(op)) {
    text += fmt::format(" {}x{}", conv->window.height.size, conv->window.width.size);
    if (conv->groups > 1) text += fmt::format(" in {} groups", conv->groups);
  }
  if (const auto* table = As<Table>(op)) text += ": " + table->expression.ToString();
  const Bounds* bounds = BoundsOf(op);
  if (bounds == nullptr || *bounds == Bounds{}) return text;
  return text + (*bounds == Bounds{.min = 0}
                     ? ", relu"
                     : fmt::format(", clip {:g} to {:g}", bounds->min, bounds->max));
}

}  // namespace

Result<Answer> Inspect(const Options& options) {
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenModel(options));
  const Graph& graph = model.graph;
  if (model.is_tare() && !options.dimensions.empty()) {
    fmt::print(stderr, "note: --dim is ignored: a .tare file is listed as it was written\n");
  }
  TextTable facts;
  TextTable layers{{"layer", "name", "output"}};
  if (model.is_tare()) layers[0].insert(layers[0].end(), {"scale", "zero point"});
  Json json{{"format", model.is_tare() ? "tare" : "onnx"}, {"bytes", model.size}};
  if (model.is_tare()) json["version"] = format::kVersion;

  Json inputs = Json::array();
  for (const Port& port : graph.inputs) {
    layers.push_back(Row("input", port.name, graph.values[port.value]));
    inputs.push_back(Describe(port.name, graph.values[port.value]));
    if (!port.preprocessing) continue;
    facts.push_back({"preprocessing of " + port.name, tare::Describe(*port.preprocessing)});
    inputs.back()["preprocessing"] = facts.back()[1];
  }
  Json nodes = Json::array();
  int64_t float_ops = 0;
  int64_t weights = 0;
  for (const Node& node : graph.nodes) {
    const Value& output = graph.values[node.output];
    if (!output.grid) ++float_ops;
    if (RuleOf(node.op) == QuantRule::kWeighted) {
      weights += ElementCount(graph.values[node.inputs[Weighted::kWeights]].shape).factor();
    }
    layers.push_back(Row(Summarize(node.op), node.name, output));
    nodes.push_back({{"name", node.name},
                     {"op", tare::NameOf(node.op)},
                     {"output", Describe(output.name, output)}});
  }
  Json outputs = Json::array();
  for (const Port& port : graph.outputs) {
    layers.push_back(Row("output", port.name, graph.values[port.value]));
    outputs.push_back(Describe(port.name, graph.values[port.value]));
  }
  for (const auto& [name, size] : graph.default_sizes) {
    facts.push_back({"dimension " + name, fmt::format("{} unless resized", size)});
  }
  for (const auto& [key, text] : graph.metadata) facts.push_back({"metadata " + key, text});

  const bool exact = model.is_tare() && float_ops == 0;
  json.update({{"exact", exact},
               {"float_ops", float_ops},
               {"weights", weights},
               {"dimensions", graph.default_sizes},
               {"metadata", graph.metadata},
               {"inputs", inputs},
               {"outputs", outputs},
               {"layers", nodes}});
  const std::string heading = fmt::format(
      "{}: {}, {}, {}, {}\n", options.model.string(),
      exact ? "int8 throughout and exact" : "float, as Tare imports it", FormatBytes(model.size),
      FormatCount(std::ssize(graph.nodes), "layer"), FormatCount(weights, "weight"));
  return Answer{heading + FormatTable(facts) + "\n" + FormatTable(layers), json};
}

}  // namespace tare::cli
