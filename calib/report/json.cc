#include "calib/report/json.h"

#include <array>
#include <nlohmann/json.hpp>

namespace tare {
namespace {

using Json = nlohmann::ordered_json;

Json AsJson(const Likeness& likeness) {
  const Closeness& closeness = likeness.closeness;
  Json json{
      {"name", likeness.name}, {"sqnr_db", closeness.SqnrDb()}, {"cosine", closeness.Cosine()}};
  if (likeness.holds_positions) json["agreement"] = closeness.EqualShare();
  for (const Likeness& part : likeness.parts) json["parts"].push_back(AsJson(part));
  return json;
}

Json AsJson(const QualityCheck& check) {
  constexpr std::array kAspects{"values", "column", "samples", "decisions", "pixels", "tokens"};
  return {{"output", check.output},
          {"kind", kOutputKindNames[static_cast<size_t>(check.kind)]},
          {"aspect", kAspects[static_cast<size_t>(check.aspect)]},
          {"db", check.db},
          {"error", check.error},
          {"text", Describe(check)}};
}

Json AsJson(const Quality::Sample& sample) {
  Json json{{"sample", sample.index}};
  if (!sample.source.empty()) json["source"] = sample.source;
  json.update(AsJson(sample.check));
  return json;
}

Json AsJson(const RepairOutcome& repair) {
  return {{"cause", AsJson(repair.cause)},
          {"compensation", repair.adds_compensation},
          {"no_equalization", repair.drops_equalization},
          {"float_result", repair.raised.float_result},
          {"int16_input", repair.raised.int16_input},
          {"dynamic", repair.raised.dynamic},
          {"float", repair.raised.in_float},
          {"estimated_time", repair.estimated_time},
          {"added_bytes", repair.added_bytes},
          {"text", Describe(repair)}};
}

Json AsJson(const SearchOutcome& search) {
  Json json{{"recipe", search.recipe.string()}, {"candidates", search.candidates}};
  if (search.drop) json["drop"] = *search.drop;
  for (const auto& [name, bits] : search.layers) {
    json["layers"].push_back({{"name", name}, {"weight_bits", bits}});
  }
  return json;
}

Json AsJson(const explain::LayerError& layer) {
  return {{"name", layer.name},
          {"op", layer.op},
          {"weight_bits", layer.weight_bits},
          {"input_bits", layer.input_bits},
          {"alone_db", layer.alone_db},
          {"accumulated_db", layer.accumulated_db},
          {"output_error", layer.output_error},
          {"share", layer.share}};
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
  if (suggestion.result) json["result"] = AsJson(*suggestion.result);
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

Json ReportAsJson(const QuantizationOutcome& outcome) {
  const auto& [page, model, explanation, curve] = outcome.report.value();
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

}  // namespace

Json OutcomeAsJson(const QuantizationOutcome& outcome) {
  if (outcome.training && outcome.training->report.stopped) {
    return {{"stopped", true},
            {"steps", outcome.training->report.steps},
            {"median_step_ms", outcome.training->report.median_step_ms},
            {"checkpoint", outcome.training->checkpoint.string()}};
  }
  const Assessment& found = outcome.assessment;
  const auto side = [](const QuantizationOutcome::Cost& cost, const std::optional<double>& top1) {
    Json json{{"bytes", cost.bytes}};
    if (cost.median_ms) json["median_ms"] = *cost.median_ms;
    if (top1) json["top1"] = *top1;
    if (cost.metric) json["metric"] = *cost.metric;
    return json;
  };
  Json json{{"samples", outcome.calibration_samples},
            {"eval_samples", found.samples},
            {"device", outcome.device},
            {"float", side(outcome.before, found.float_top1)},
            {"quantized", side(outcome.after, found.top1)},
            {"precision", outcome.precision},
            {"float_share", outcome.float_share},
            {"simulate_only", outcome.simulate_only},
            {"exact", !outcome.simulate_only}};
  if (!outcome.simulate_only)
    json.update({{"values", found.values}, {"mismatches", found.mismatches}});
  if (outcome.training) {
    const TrainingOutcome& training = *outcome.training;
    const TrainingReport& report = training.report;
    json.update({{"stopped", false},
                 {"steps", report.steps},
                 {"median_step_ms", report.median_step_ms},
                 {"epochs", report.epochs},
                 {"shortened", report.shortened},
                 {"rate_share", report.rate_share},
                 {"augmented", training.augmented},
                 {"training_samples", training.samples},
                 {"held_out_samples", training.held_out_samples},
                 {"loss", report.loss_name},
                 {"initial_held_out_loss", report.initial_held_out_loss},
                 {"best_held_out_loss", report.best_held_out_loss},
                 {"best_epoch", report.best_epoch}});
  }
  json["methods"] = Json::array();
  for (const auto& [name, before, after, kept] : outcome.methods) {
    Json& method = json["methods"].emplace_back(Json{{"name", name}, {"kept", kept}});
    if (before && after) method.update({{"error_before", *before}, {"error_after", *after}});
  }
  if (outcome.search) json["search"] = AsJson(*outcome.search);
  if (!outcome.output.empty()) json["output"] = outcome.output.string();
  if (found.agreement) json["agreement"] = *found.agreement;
  if (outcome.repair) json["repair"] = AsJson(*outcome.repair);
  if (!found.quality.checks.empty()) {
    json["quality"] = {{"db", found.quality.db()},
                       {"floor", outcome.floor_db},
                       {"unseen", outcome.held_out},
                       {"outputs", AsList(found.quality.WorstOfEachOutput())},
                       {"worst_samples", AsList(found.quality.worst_samples)}};
  }
  json["generated_inputs"] = outcome.generated;
  json["outputs"] = Json::array();
  for (const Likeness& output : found.outputs)
    json["outputs"].push_back(outcome.generated ? Json{{"name", output.name}} : AsJson(output));
  json["warnings"] = outcome.warnings;
  if (outcome.report) json["report"] = ReportAsJson(outcome);
  return json;
}

}  // namespace tare
