#include "calib/data/scoring.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "calib/data/compared.h"
#include "models/graph/selection.h"
#include "models/graph/states.h"
#include "models/quant/parts.h"

namespace tare {

Scoring Scoring::Of(const Graph& graph, std::span<const Array> outputs, int64_t samples,
                    bool with_labels) {
  if (!HasOneResult(graph)) return {};
  const size_t result = FindResults(graph)[0];
  const ValueId value = graph.outputs[result].value;
  const std::vector<int64_t>& shape = outputs[result].shape;
  if (shape[0] != samples || FindSelected(graph)[value]) return {};
  const bool has_one_number = ElementCount(ToShape(shape)) == samples;
  if (const Node* node = WinnerBehind(graph, value)) {
    const Dim classes = DivideExactly(ElementCount(graph.values[node->inputs[0]].shape),
                                      ElementCount(graph.values[node->output].shape))
                            .value();
    return {has_one_number && classes.is_static() ? classes.factor() : 0, {}, result};
  }
  if (has_one_number) {
    const std::optional<float> threshold = with_labels ? ThresholdOf(graph) : std::nullopt;
    return {threshold ? 2 : 0, threshold, result};
  }
  const auto axes = std::span(shape).subspan(1);
  if (std::ranges::count_if(axes, [](int64_t size) { return size > 1; }) != 1) return {};
  return {std::ranges::max(axes), {}, result};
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

}  // namespace tare
