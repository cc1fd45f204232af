#include "calib/verify/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "calib/data/compared.h"
#include "models/quant/parts.h"

namespace tare {

void Closeness::Add(std::span<const float> references, std::span<const float> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const double reference = references[i];
    const double value = values[i];
    equal_ += static_cast<int64_t>(value == reference);
    // Such as the infinities of a mask.
    if (value == reference && std::isinf(value)) continue;
    reference_energy_ += reference * reference;
    energy_ += value * value;
    error_energy_ += (value - reference) * (value - reference);
    product_ += value * reference;
  }
  count_ += std::ssize(values);
}

double Closeness::SqnrDb() const {
  if (error_energy_ == 0) return std::numeric_limits<double>::infinity();
  return std::fmax(10 * std::log10(reference_energy_ / error_energy_), -kMostDb);
}

double Closeness::Cosine() const {
  if (error_energy_ == 0) return 1;
  const double cosine = product_ / std::sqrt(reference_energy_ * energy_);
  return std::isfinite(cosine) ? cosine : 0;
}

Scoring Scoring::Of(const Graph& graph, std::span<const Array> outputs, int64_t samples,
                    bool with_labels) {
  if (outputs.size() != 1 || outputs[0].shape[0] != samples) return {};
  const bool has_one_number = ElementCount(ToShape(outputs[0].shape)) == samples;
  if (const Node* node = ArgMaxBehind(graph, graph.outputs[0].value)) {
    const Dim& classes = graph.values[node->inputs[0]].shape[As<ArgMax>(node->op)->axis];
    return {has_one_number && classes.is_static() ? classes.factor() : 0};
  }
  if (has_one_number) {
    const std::optional<float> threshold = with_labels ? ThresholdOf(graph) : std::nullopt;
    return {threshold ? 2 : 0, threshold};
  }
  const auto axes = std::span(outputs[0].shape).subspan(1);
  if (std::ranges::count_if(axes, [](int64_t size) { return size > 1; }) != 1) return {};
  return {std::ranges::max(axes)};
}

std::vector<int64_t> Scoring::Predict(const Array& scores) const {
  std::vector<int64_t> predictions;
  if (threshold) {
    for (const float score : scores.values) predictions.push_back(score > *threshold ? 1 : 0);
    return predictions;
  }
  if (std::ssize(scores.values) == scores.shape[0])
    return {scores.values.begin(), scores.values.end()};
  for (auto row = scores.values.begin(); row != scores.values.end(); row += classes) {
    predictions.push_back(std::max_element(row, row + classes) - row);
  }
  return predictions;
}

int64_t CountEqual(std::span<const int64_t> a, std::span<const int64_t> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), int64_t{0}, std::plus(),
                            std::equal_to());
}

Status RequireLabels(const DataLayout& layout, std::string_view otherwise) {
  if (layout.has_labels) return {};
  if (!layout.label_problem.empty()) return InvalidArgument(layout.label_problem);
  return InvalidArgument(fmt::format(
      "the data has no labels; add an array 'labels', class folders or a labels.csv, or {}",
      otherwise));
}

Status CheckLabels(std::span<const int64_t> labels, std::span<const int64_t> indices,
                   int64_t classes, const Dataset& data) {
  // One class more or less would shift the numbers of all that follow it.
  const std::vector<std::string>& names = data.layout().class_names;
  if (!names.empty() && std::ssize(names) != classes) {
    return InvalidArgument(
        fmt::format("{} classes are named, from '{}' to '{}', but the model scores {}; {}",
                    names.size(), names.front(), names.back(), classes, kGiveClasses));
  }
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < 0 || labels[i] >= classes) {
      return InvalidArgument(
          fmt::format("{} has label {}, but the model scores {} classes; number them from 0 to {}",
                      data.PlaceOfLabel(indices[i]), labels[i], classes, classes - 1));
    }
  }
  return {};
}

}  // namespace tare
