#include "calib/report/json.h"

namespace tare::cli {
namespace {

Json AsJson(const explain::LayerError& layer) {
  return {{"name", layer.name},
          {"op", layer.op},
          {"weight_bits", layer.weight_bits},
          {"input_bits", layer.input_bits},
          {"alone_db", layer.alone_db},
          {"accumulated_db", layer.accumulated_db},
          {"output_error", layer.output_error}};
}

Json AsJson(const explain::ActivationRange& range) {
  return {{"name", range.name},       {"bits", range.bits},         {"lowest", range.lowest},
          {"highest", range.highest}, {"grid_min", range.grid_min}, {"grid_max", range.grid_max},
          {"clipped", range.clipped}, {"counts", range.counts}};
}

Json AsJson(const explain::WeightRange& range) {
  return {{"layer", range.layer},      {"bits", range.bits},       {"channels", range.channels},
          {"lowest", range.lowest},    {"highest", range.highest}, {"grid_min", range.grid_min},
          {"grid_max", range.grid_max}};
}

Json AsJson(const explain::FloatLayer& layer) { return {{"name", layer.name}, {"op", layer.op}}; }

Json AsJson(const explain::Suggestion& suggestion) {
  Json json{{"change", suggestion.change}, {"recipe", suggestion.recipe}};
  if (suggestion.error_removed) json["error_removed"] = *suggestion.error_removed;
  return json;
}

Json AsJson(const SizeCurve::Point& point) {
  return {{"bytes", point.bytes}, {"score", point.score}};
}

Json AsJson(const EpochScores& epoch) {
  Json json{{"held_out_loss", epoch.held_out_loss}};
  if (epoch.loss) json["loss"] = *epoch.loss;
  if (epoch.metric) json["metric"] = *epoch.metric;
  return json;
}

Json AsList(const auto& items) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(AsJson(item));
  return list;
}

}  // namespace

Json ReportAsJson(const Outcome& outcome) {
  const auto& [model, explanation, curve] = outcome.report.value();
  Json json{{"model", model},
            {"reference", outcome.init.empty() ? "float" : "init"},
            {"narrow_static_weights", outcome.has_narrow_static_weights},
            {"calls", explanation.calls},
            {"layers", AsList(explanation.layers)},
            {"activations", AsList(explanation.activations)},
            {"weights", AsList(explanation.weights)},
            {"float_layers", AsList(explanation.float_layers)},
            {"suggestions", AsList(explanation.suggestions)}};
  if (curve) {
    Json& part = json["size_curve"];
    part = {{"measure", curve->measure},
            {"model", AsJson(curve->model)},
            {"points", AsList(curve->points)}};
    if (curve->samples) part["samples"] = *curve->samples;
    if (curve->float_score) part["float_score"] = *curve->float_score;
  }
  if (outcome.training) json["epochs"] = AsList(outcome.training->history);
  return json;
}

}  // namespace tare::cli
