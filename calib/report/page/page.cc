#include "calib/report/page/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "calib/base/text.h"
#include "calib/report/json.h"
#include "calib/report/page/markup.h"
#include "calib/report/page/plots.h"
#include "calib/report/page/style.h"
#include "calib/report/warnings.h"

namespace tare::page {
namespace {

// Earlier reports are known by it.
constexpr std::string_view kPageStart = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)";

std::string Text(const Json& text) { return Escape(text.get<std::string>()); }

std::string Section(std::string_view title, std::string_view note, const std::string& body) {
  return fmt::format("<section><h2>{}</h2><p class=\"note\">{}</p>\n{}</section>\n", title, note,
                     body);
}

std::string Columns(const std::string& body) {
  return "<div class=\"columns\">" + body + "</div>\n";
}

std::string Row(const std::vector<std::string>& cells, std::string_view tag = "td") {
  std::string row = "<tr>";
  for (const std::string& cell : cells) row += fmt::format("<{0}>{1}</{0}>", tag, cell);
  return row + "</tr>\n";
}

std::string Summary(const Json& result) {
  std::string rows = Row({"", "float", Text(result["precision"])}, "th");
  const auto add = [&](const char* name, const char* key, const auto& format) {
    const auto cell = [&](const Json& side) { return side.contains(key) ? format(side[key]) : ""; };
    if (result["float"].contains(key))
      rows += Row({name, cell(result["float"]), cell(result["quantized"])});
  };
  add("top-1 accuracy", "top1", FormatShare);
  add("your metric", "metric", [](double metric) { return fmt::format("{:.5g}", metric); });
  if (result.contains("agreement")) {
    rows += Row({"same prediction as float", "", FormatShare(result["agreement"])});
  }
  add("size", "bytes", FormatBytes);
  add("latency, 1 thread", "median_ms", FormatMilliseconds);
  if (result.contains("mismatches")) {
    rows += Row({"values in which runtime and simulator differ", "", result["mismatches"].dump()});
  }
  return Section(
      "Float and quantized",
      fmt::format(
          "On {}. Both were timed on the device runtime. {}",
          FormatCount(result["eval_samples"],
                      result["generated_inputs"].get<bool>() ? "generated input" : "sample"),
          result["report"]["narrow_static_weights"].get<bool>()
              ? "Narrow weights shrink the file, not the latency or the memory in use."
              : ""),
      "<table>" + rows + "</table>");
}

std::string InDb(double db) { return fmt::format("{:.1f} dB", db); }

std::string QualitySections(const Json& result) {
  if (!result.contains("quality")) {
    return Section(
        "Quality",
        "It is not known, and the figures below say nothing of it: that takes real samples.", "");
  }
  const Json& quality = result["quality"];
  std::string outputs = Row({"output", "kind", "quality", ""}, "th");
  for (const Json& check : quality["outputs"])
    outputs +=
        Row({Text(check["output"]), Text(check["kind"]), InDb(check["db"]), Text(check["text"])});
  std::string samples = Row({"output", "sample", ""}, "th");
  for (const Json& sample : quality["worst_samples"])
    samples += Row({Text(sample["output"]), sample["sample"].dump(), Text(sample["text"])});
  const auto table = [](const std::string& rows) {
    return R"(<table class="words">)" + rows + "</table>";
  };
  return Section("Quality", fmt::format("The floor is {:g} dB.", quality["floor"].get<double>()),
                 table(outputs)) +
         (result.contains("repair")
              ? Section("Repair", "", "<pre>" + Text(result["repair"]["text"]) + "</pre>")
              : "") +
         Section("Worst samples", "By their position in the data, from 0.", table(samples));
}

std::string Methods(const Json& methods) {
  if (methods.empty() || !methods[0].contains("error_after")) return "";
  const auto in_db = [](double noise) { return InDb(std::min(-10 * std::log10(noise), kMostDb)); };
  std::string rows = Row({"method", "without", "with", ""}, "th");
  for (const Json& method : methods) {
    rows += Row({Text(method["name"]), in_db(method["error_before"]), in_db(method["error_after"]),
                 method["kept"].get<bool>() ? "kept" : "dropped"});
  }
  return Section("Methods", "The quality on held-out samples.", "<table>" + rows + "</table>");
}

std::string Suggestions(const Json& suggestions) {
  if (suggestions.empty()) return "";
  std::string cards;
  for (const Json& suggestion : suggestions) {
    cards += fmt::format("<li><p>{}</p><pre>{}</pre>", Text(suggestion["change"]),
                         Text(suggestion["recipe"]));
    if (suggestion.contains("result")) {
      cards += fmt::format("<p class=\"note\">Then, by an estimate, {}.</p>",
                           Text(suggestion["result"]["text"]));
    }
    cards += "</li>\n";
  }
  return Section("Most likely to help", "Add the lines to a recipe, and pass that as --recipe.",
                 "<ol class=\"cards\">" + cards + "</ol>");
}

std::string LayerTable(const Json& layers) {
  constexpr double kWidestBarRem = 4;
  double largest = 0;
  for (const Json& layer : layers) largest = std::max<double>(largest, layer["share"]);
  const auto bits = [](const Json& width) { return width == 0 ? "–" : width.dump(); };
  std::string rows =
      R"(<tr><th>layer</th><th class="wide">op</th><th>bits W/A</th><th>alone, dB</th>)"
      R"(<th>accum., dB</th><th>share</th></tr>)";
  int place = 0;
  for (const Json& layer : layers) {
    const double error = layer["share"];
    rows += fmt::format(
        R"(<tr><td><span class="note">{}</span> {}</td><td class="wide">{}</td><td>{}/{}</td>)"
        R"(<td>{:.1f}</td><td>{:.1f}</td><td><span class="bar wide" style="width:{:.2f}rem"></span>)"
        "{:.1f}%</td></tr>\n",
        ++place, Text(layer["name"]), Text(layer["op"]), bits(layer["weight_bits"]),
        bits(layer["input_bits"]), layer["alone_db"].get<double>(),
        layer["accumulated_db"].get<double>(), largest > 0 ? kWidestBarRem * error / largest : 0,
        100 * error);
  }
  return Section("Layers",
                 "A layer's share is how much of the worst output's error comes from rounding its "
                 "inputs and weights.",
                 R"(<div class="scroll"><table>)" + rows + "</table></div>");
}

std::string Curves(const Json& report) {
  std::string sections;
  if (!report["layers"].empty()) {
    sections += Section("Error by layer",
                        fmt::format("Alone, a layer gets the float model's inputs. On {}.{}",
                                    FormatCount(report["calls"], "call"),
                                    report["reference"] == "init"
                                        ? " Here, float is the starting file without its rounding."
                                        : ""),
                        LayerErrorPlot(report["layers"]));
  }
  if (report.contains("size_curve")) {
    const Json& curve = report["size_curve"];
    sections +=
        Section("Size and accuracy",
                fmt::format("At each size, the widths that --max-size would try first. {}",
                            curve.contains("samples")
                                ? fmt::format("On {}.", FormatCount(curve["samples"], "sample"))
                                : ""),
                SizePlot(curve));
  }
  return Columns(sections);
}

std::string Training(const Json& result) {
  const Json& report = result["report"];
  if (!report.contains("epochs")) return "";
  const Json& epochs = report["epochs"];
  std::string plots = TrainingPlot(epochs, result["loss"], "held_out_loss", "loss");
  if (epochs[0].contains("metric")) plots += TrainingPlot(epochs, "your metric", "metric", "");
  const int64_t best = result["best_epoch"];
  return Section("Training",
                 best > 0 ? fmt::format("The model of epoch {} was kept.", best)
                          : "No epoch was better than the start, which was kept.",
                 Columns(plots));
}

// The first few are shown, and the rest are a click away.
std::string Gallery(std::string_view title, std::string_view note, const std::vector<Json>& items,
                    std::string (*plot)(const Json&)) {
  constexpr size_t kShown = 12;
  if (items.empty()) return "";
  std::string body = R"(<div class="plots">)";
  for (size_t i = 0; i < items.size(); ++i) {
    if (i == kShown) {
      body += fmt::format(R"(</div><details><summary>{} more</summary><div class="plots">)",
                          items.size() - kShown);
    }
    body += plot(items[i]);
  }
  return Section(title, note, body + (items.size() > kShown ? "</div></details>" : "</div>"));
}

std::string Ranges(const Json& report) {
  std::vector<Json> activations = report["activations"];
  std::ranges::stable_sort(activations, std::greater(),
                           [](const Json& each) { return each["clipped"].get<double>(); });
  return Gallery("Activations",
                 "The float values, with counts on a logarithmic scale, and the range that was "
                 "chosen. The most clipped come first.",
                 activations, HistogramPlot) +
         Gallery("Weights by channel",
                 "From the lowest float weight to the highest, with batch norm folded in. The grid "
                 "is shaded, and what it clips is orange.",
                 report["weights"], WeightPlot);
}

std::string FloatLayers(const Json& layers) {
  if (layers.empty()) return Section("Layers in float", "None.", "");
  std::string rows = Row({"layer", "op"}, "th");
  for (const Json& layer : layers) rows += Row({Text(layer["name"]), Text(layer["op"])});
  return Section("Layers in float", FormatCount(std::ssize(layers), "layer") + ".",
                 R"(<div class="scroll"><table>)" + rows + "</table></div>");
}

}  // namespace

std::string RenderReport(const QuantizationOutcome& outcome) {
  // People share the page, and a label's fault is told with the names of their files.
  QuantizationOutcome shared = outcome;
  if (std::string& problem = shared.assessment.label_problem; !problem.empty()) {
    problem = "the labels do not fit the model's classes";
  }
  for (Quality::Sample& sample : shared.assessment.quality.worst_samples) sample.source.clear();
  shared.warnings = FindWarnings(shared);
  const Json given = OutcomeAsJson(shared);
  // As it is printed: names become valid UTF-8, and an infinity null.
  const Json result = Json::parse(given.dump(-1, ' ', false, Json::error_handler_t::replace));
  const Json& report = result["report"];
  std::string warnings;
  for (const Json& warning : result["warnings"]) {
    warnings += fmt::format("<p class=\"warning\">{}</p>\n", Text(warning));
  }
  return fmt::format(
      R"({4}<title>{0}, {1}</title><style>{2}</style></head>
<body><h1>{0}, {1}</h1>
{3}</body></html>
)",
      Text(report["model"]), Text(result["precision"]), kStyleSheet,
      warnings + Columns(Summary(result) + QualitySections(result) + Methods(result["methods"])) +
          Suggestions(report["suggestions"]) + Curves(report) + Training(result) +
          (report["layers"].empty() ? "" : LayerTable(report["layers"])) + Ranges(report) +
          FloatLayers(report["float_layers"]),
      kPageStart);
}

bool IsReport(std::span<const std::byte> file) {
  const std::string_view page(reinterpret_cast<const char*>(file.data()), file.size());
  return page.starts_with(kPageStart);
}

}  // namespace tare::page
