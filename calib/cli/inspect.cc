#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>

#include "calib/cli/commands.h"
#include "calib/api/model_file.h"
#include "calib/cli/plan_listing.h"
#include "calib/api/recipe_options.h"
#include "calib/data/arrays/npz_writer.h"
#include "calib/verify/runtime_context.h"
#include "calib/scheme/recipe/plan.h"
#include "calib/verify/precision.h"
#include "calib/base/messages.h"
#include "calib/base/text.h"
#include "models/quant/precision.h"
#include "sdk/format/reader.h"

namespace tare::cli {
namespace {

std::string WidthOf(const Value& value) {
  const AffineParams* grid = AnyGridOf(value);
  return grid == nullptr ? "float" : std::to_string(BitsOf(*grid));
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

// The inputs, layers and outputs of a graph, for people and for programs.
class Listing {
 public:
  // A graph that is only placed has widths, but no scales yet.
  Listing(const Graph& graph, bool has_widths, bool has_scales)
      : graph_(graph), has_widths_(has_widths), has_scales_(has_scales) {
    auto& heading = rows.emplace_back(std::vector<std::string>{"layer", "name", "output"});
    if (has_widths) heading.insert(heading.end(), {"bits in", "weights", "out"});
    if (has_scales) heading.insert(heading.end(), {"scale", "zero point"});
    for (const Port& port : graph.inputs) json["inputs"].push_back(AddPort("input", port));
    json["layers"] = Json::array();
    for (const Node& node : graph.nodes) json["layers"].push_back(AddNode(node));
    for (const Port& port : graph.outputs) json["outputs"].push_back(AddPort("output", port));
  }

  TextTable rows;
  TextTable facts;
  Json json;
  int64_t weights = 0;

 private:
  // Sizes are numbers, or strings where they depend on named dimensions.
  Json Describe(const std::string& name, const Value& value) const {
    const bool stored_as_codes = has_scales_ && value.grid && !IsSimulateOnly(graph_);
    Json entry{
        {"name", name}, {"type", stored_as_codes ? "int8" : "float32"}, {"shape", Json::array()}};
    for (const Dim& dim : value.shape) {
      entry["shape"].push_back(dim.is_static() ? Json(dim.factor()) : Json(dim.ToString()));
    }
    if (!value.grid) return entry;
    entry["bits"] = BitsOf(*value.grid);
    if (has_scales_)
      entry.update({{"scale", value.grid->scale}, {"zero_point", value.grid->zero_point}});
    return entry;
  }

  void AddRow(std::vector<std::string> row, const std::string& input_bits,
              const std::string& weight_bits, const Value& value) {
    row.push_back(ToString(value.shape));
    if (has_widths_) row.insert(row.end(), {input_bits, weight_bits, WidthOf(value)});
    if (has_scales_ && value.grid) {
      row.insert(row.end(), {fmt::format("{:.4g}", value.grid->scale),
                             std::to_string(value.grid->zero_point)});
    }
    rows.push_back(std::move(row));
  }

  Json AddPort(const std::string& kind, const Port& port) {
    AddRow({kind, port.name}, "", "", graph_.values[port.value]);
    Json entry = Describe(port.name, graph_.values[port.value]);
    if (port.source_type != SourceType::kFloat32) entry["source_type"] = NameOf(port.source_type);
    if (port.index_limit > 0) entry["index_limit"] = port.index_limit;
    if (port.preprocessing) {
      facts.push_back({"preprocessing of " + port.name, tare::Describe(*port.preprocessing)});
      entry["preprocessing"] = facts.back()[1];
    }
    if (port.tolerance) {
      facts.push_back({"tolerance of " + port.name, fmt::format("{:.3g}", *port.tolerance)});
      entry["tolerance"] = *port.tolerance;
    }
    return entry;
  }

  Json AddNode(const Node& node) {
    const Value& input = graph_.values[node.inputs[0]];
    const Value& output = graph_.values[node.output];
    Json entry{{"name", node.name},
               {"op", tare::NameOf(node.op)},
               {"float", !output.grid && !IsHybrid(graph_, node)}};
    if (input.grid) entry["activation_bits"] = BitsOf(*input.grid);
    std::string weight_bits;
    if (HasWeights(node.op)) {
      const Value& own = graph_.values[node.inputs[Weighted::kWeights]];
      if (counted_.insert(&own).second) weights += ElementCount(own.shape).factor();
      weight_bits = WidthOf(own);
      if (const AffineParams* grid = AnyGridOf(own)) entry["weight_bits"] = BitsOf(*grid);
    }
    const bool is_dynamic = DynamicRuleOf(node.op) != nullptr;
    if (is_dynamic) entry["dynamic"] = true;
    if (node.fixed_order) entry["fixed_order"] = true;
    AddRow({Summarize(node.op) + (node.fixed_order ? ", in fixed order" : ""), node.name},
           is_dynamic ? "dynamic" : WidthOf(input), weight_bits, output);
    entry["output"] = Describe(output.name, output);
    return entry;
  }

  const Graph& graph_;
  bool has_widths_;
  bool has_scales_;
  // Tied weights count once.
  std::set<const Value*> counted_;
};

std::string DescribeKind(const Graph& graph, bool is_tare, bool planned, bool exact) {
  if (!is_tare && !planned) return "float, as Tare imports it";
  const std::string precision = DescribePrecision(graph);
  const char* limit = IsSimulateOnly(graph) ? ", simulate-only" : "";
  if (planned) return fmt::format("float, planned as {}{}", precision, limit);
  if (IsSimulateOnly(graph)) return precision + limit;
  return precision + (exact ? ", exact" : ", within tolerances");
}

// What the runtime allocates besides the file, for one thread at the default sizes.
Status AddMemory(const ModelFile& file, Listing& listing) {
  TARE_ASSIGN_OR_RETURN(const Model model, LoadRuntimeModel(file.tare));
  TARE_ASSIGN_OR_RETURN(const Context context, Context::Create(model));
  const auto packed = static_cast<int64_t>(model.packed_weight_bytes());
  const auto arena = static_cast<int64_t>(context.arena_bytes());
  listing.facts.push_back({"file", FormatBytes(file.size)});
  listing.facts.push_back(
      {"packed weights", fmt::format("{} on {}, shared by all contexts", FormatBytes(packed),
                                     tare_instruction_set())});
  listing.facts.push_back({"arena", FormatBytes(arena) + " for each context"});
  listing.json.update({{"packed_weight_bytes", packed}, {"arena_bytes", arena}});
  return {};
}

}  // namespace

Result<Answer> Inspect(const Options& options) {
  TARE_ASSIGN_OR_RETURN(ModelFile model, OpenModel(options));
  const RecipeFlags& flags = options.recipe;
  const bool planned = flags.name || flags.weight_bits || flags.activation_bits;
  if (model.is_tare() && planned) {
    return InvalidArgument(options.model.string() +
                           ": a .tare file has its widths already; to see a recipe's, inspect the "
                           "float model");
  }
  if (model.is_tare() && !options.dimensions.empty()) {
    LogNote("--dim is ignored: a .tare file is listed as it was written");
  }
  Answer points;
  if (planned) {
    TARE_ASSIGN_OR_RETURN(const Recipe recipe, ResolveRecipe(options));
    TARE_ASSIGN_OR_RETURN(model.graph, Place(model.graph, recipe));
    points = ListPoints(PlanQuantizers(model.graph, recipe));
  }
  const Graph& graph = model.graph;
  Listing listing(graph, model.is_tare() || planned, model.is_tare());
  for (const auto& [name, size] : graph.default_sizes) {
    listing.facts.push_back({"dimension " + name, fmt::format("{} unless resized", size)});
  }
  for (const auto& [key, text] : graph.metadata) listing.facts.push_back({"metadata " + key, text});
  if (model.is_tare() && !IsSimulateOnly(graph)) {
    if (const Status added = AddMemory(model, listing); !added.ok()) {
      LogNote("its memory is left out: {}", added.message());
    }
  }

  const bool exact = model.is_tare() && !IsSimulateOnly(graph) &&
                     std::ranges::none_of(graph.outputs, [](const Port& port) {
                       return port.tolerance.has_value();
                     });
  Json json{{"format", model.format}, {"bytes", model.size}};
  if (model.is_tare()) json["version"] = format::kVersion;
  json.update({{"exact", exact},
               {"simulate_only", IsSimulateOnly(graph)},
               {"precision", DescribePrecision(graph)},
               {"float_ops", CountFloatOps(graph)},
               {"weights", listing.weights},
               {"dimensions", graph.default_sizes},
               {"metadata", graph.metadata}});
  json.update(listing.json);
  if (planned) json["points"] = points.json;
  return Answer{fmt::format("{}: {}, {}, {}, {}\n{}\n{}{}{}", options.model.string(),
                            DescribeKind(graph, model.is_tare(), planned, exact),
                            FormatBytes(model.size), FormatCount(std::ssize(graph.nodes), "layer"),
                            FormatCount(listing.weights, "weight"), FormatTable(listing.facts),
                            FormatTable(listing.rows), planned ? "\n" : "", points.text),
                json};
}

}  // namespace tare::cli
