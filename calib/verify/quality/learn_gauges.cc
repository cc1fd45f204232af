#include "calib/verify/quality/learn_gauges.h"

#include <ATen/ops/cat.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "calib/data/batch_axis.h"
#include "calib/data/tokens.h"
#include "calib/verify/quality/judged.h"
#include "models/graph/states.h"
#include "models/quant/parts.h"

namespace tare {
namespace {

// With fewer, the mean says nothing, and values are measured about 0.
constexpr int64_t kSamplesForMean = 4;

void ChooseLayout(const Graph& graph, ValueId value, Gauge& gauge) {
  const Shape& shape = graph.values[value].shape;
  gauge.has_batch_axis = HasBatchAxis(graph, value);
  std::vector<size_t> axes;
  for (size_t axis = gauge.has_batch_axis ? 1 : 0; axis < shape.size(); ++axis) {
    if (shape[axis] != Dim(1)) axes.push_back(axis);
  }
  const Dim count =
      ElementCount(Shape(shape.begin() + (gauge.has_batch_axis ? 1 : 0), shape.end()));
  gauge.is_one_row = count.is_static() && count.factor() <= Gauge::kMostColumns;
  if (axes.empty()) return;
  const Dim& first = shape[axes.front()];
  const Dim& last = shape[axes.back()];
  // An image has fewer channels than pixels along a side.
  const bool has_channels_first =
      first.is_static() &&
      (!last.is_static() || (axes.size() == 3 && first.factor() < last.factor()));
  if (has_channels_first || last.is_static())
    gauge.column_axis = 1 + (has_channels_first ? axes.front() : axes.back());
}

std::optional<OutputKind> KindOfProbabilities(const Graph& graph, const Node* source) {
  // A mean of probabilities, as over time or over an ensemble, is one too.
  while (source != nullptr && As<Mean>(source->op) != nullptr)
    source = SourceOf(graph, source->inputs[0]);
  if (source == nullptr) return std::nullopt;
  if (As<Softmax>(source->op) != nullptr) return OutputKind::kClasses;
  const auto* table = As<LookupTable>(source->op);
  if (table == nullptr || table->expression.terms().back().function != Function::kSigmoid)
    return std::nullopt;
  return OutputKind::kScores;
}

bool IsNamedLikeLogits(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  return name.ends_with("class") ||
         std::ranges::any_of(std::array{"logit", "class_", "classes", "classif"}, has);
}

double ShareOf(const at::Tensor& truths) { return truths.to(at::kFloat).mean().item<double>(); }

bool AreProbabilities(OutputKind kind, const at::Tensor& rows) {
  if (kind == OutputKind::kValues || kind == OutputKind::kPixels ||
      ShareOf(rows.ge(0).logical_and(rows.le(1))) < 1)
    return false;
  return kind == OutputKind::kScores || ShareOf(rows.sum(-1).sub(1).abs().lt(0.01)) == 1;
}

// Of the largest input that is an image, or 0.
double ImageSide(const Graph& graph) {
  constexpr int64_t kLeastSide = 32;
  int64_t side = 0;
  for (const Port& input : graph.inputs) {
    const Shape& shape = graph.values[input.value].shape;
    if (shape.size() != 4 || !shape[1].is_static() || !shape[2].is_static() ||
        !shape[3].is_static())
      continue;
    std::array sides{shape[1].factor(), shape[2].factor(), shape[3].factor()};
    std::ranges::sort(sides);
    if (sides[0] <= 4 && sides[1] >= kLeastSide) side = std::max(side, sides[2]);
  }
  return static_cast<double>(side);
}

// A classifier lifts a few classes far above the rest, where an embedding is symmetric.
bool IsSkewed(const at::Tensor& centered) {
  constexpr double kLeastSkewness = 0.3;
  const at::Tensor rows = centered.sub(centered.mean(-1, /*keepdim=*/true));
  return rows.pow(3).mean(-1).div(rows.square().mean(-1).pow(1.5)).mean().item<double>() >
         kLeastSkewness;
}

// For the raw result of a layer with weights. `rows` are its float values.
OutputKind GuessKind(const Graph& graph, const JudgedTensor& tensor, const Gauge& gauge,
                     const at::Tensor& rows) {
  const int64_t columns = rows.size(2);
  const Port& output = graph.outputs[tensor.output];
  const Shape& shape = graph.values[output.value].shape;
  // As [batch, anchors, 1], or a mask.
  const bool is_one_score = columns == 1 || (shape.size() == 3 && shape.back() == Dim(1));
  if (IsNamedLikeLogits(output.name))
    return is_one_score ? OutputKind::kScores : OutputKind::kClasses;
  constexpr int64_t kLeastCoordinates = 4;
  // The parts of a detector's output hold sizes, and mostly of nothing.
  if (tensor.value == output.value && gauge.side > 0 &&
      gauge.coordinates.sum().item<int64_t>() >= kLeastCoordinates &&
      ShareOf(gauge.coordinates) >= 0.25)
    return OutputKind::kPixels;
  if (HasOneResult(graph) && rows.size(1) == 1 && columns > 2 && !is_one_score &&
      IsSkewed(gauge.Centered(rows)))
    return OutputKind::kClasses;
  // A detector says no to nearly all of its anchors.
  const bool is_sparse = ShareOf(rows.lt(0)) >= 0.7 && ShareOf(rows.lt(-2)) >= 0.5;
  return is_sparse ? OutputKind::kScores : OutputKind::kValues;
}

void ChooseKind(const Graph& graph, const JudgedTensor& tensor, const OutputKinds& kinds,
                const at::Tensor& rows, Gauge& gauge) {
  const Node* source = SourceOf(graph, tensor.value);
  const std::optional<OutputKind> shown = KindOfProbabilities(graph, source);
  const Port& output = graph.outputs[tensor.output];
  const std::optional<OutputKind> stated = StatedKind(kinds, output.name);
  gauge.holds_probabilities = shown.has_value();
  gauge.is_stated = stated.has_value();
  gauge.side = ImageSide(graph);
  gauge.coordinates = gauge.mean.gt(0.1 * gauge.side).logical_and(gauge.mean.lt(0.9 * gauge.side));
  const Bounds* bounds = source != nullptr ? BoundsOf(source->op) : nullptr;
  const bool is_raw =
      source != nullptr && (bounds == nullptr || *bounds == Bounds{}) &&
      (RuleOf(source->op) == QuantRule::kWeighted || As<Add>(source->op) != nullptr ||
       As<Reduction>(source->op) != nullptr || TakesImages(source->op));
  gauge.precedes_decision = tensor.precedes_decision;
  if (tensor.precedes_decision) {
    gauge.kind = stated == OutputKind::kIgnored ? OutputKind::kIgnored : OutputKind::kValues;
    gauge.holds_probabilities = false;
  } else if (stated) {
    gauge.kind = *stated;
    gauge.coordinates = gauge.coordinates.new_ones({1, 1});
    // Probabilities may come from more than one operator.
    gauge.holds_probabilities =
        (shown && *stated != OutputKind::kValues) || AreProbabilities(*stated, rows);
  } else if (AsLanguageModel(graph)) {
    gauge.kind = OutputKind::kTokens;
  } else if (shown) {
    gauge.kind = *shown;
  } else if (WinnerBehind(graph, output.value) != nullptr) {
    gauge.kind = OutputKind::kClasses;
  } else if (is_raw) {
    gauge.kind = GuessKind(graph, tensor, gauge, rows);
  }
}

// `batches` are in the form of Gauge::Rows. Returns those that are as long as the first, as one.
at::Tensor LearnMoments(const std::vector<at::Tensor>& batches, Gauge& gauge) {
  std::vector<at::Tensor> alike;
  std::vector<at::Tensor> all_rows;
  int64_t samples = 0;
  for (const at::Tensor& batch : batches) {
    if (batch.size(1) == batches[0].size(1)) alike.push_back(batch);
    all_rows.push_back(batch.flatten(0, 1));
    samples += batch.size(0);
  }
  const at::Tensor rows = at::cat(all_rows);
  const at::Tensor same =
      alike.size() == batches.size() ? rows.view({samples, -1, rows.size(1)}) : at::cat(alike);
  gauge.column_means = rows.mean(0).mul(rows.size(0) >= kSamplesForMean ? 1 : 0);
  gauge.mean = same.size(0) >= kSamplesForMean ? same.mean(0) : gauge.column_means.unsqueeze(0);
  // A column that hardly varies is measured against its size, or the largest column's spread.
  constexpr double kLeastShare = 1e-8;
  const at::Tensor variances = gauge.Centered(same).square().mean(at::IntArrayRef{0, 1});
  gauge.column_variances =
      variances.maximum(gauge.column_means.square().maximum(variances.max()).mul(kLeastShare))
          .clamp_min(1e-30);
  return same;
}

}  // namespace

std::vector<Gauge> LearnGauges(const Graph& float_graph, const OutputKinds& kinds,
                               std::span<const std::vector<at::Tensor>> batches) {
  std::vector<Gauge> gauges;
  for (const JudgedTensor& tensor : FindJudgedTensors(float_graph)) {
    const size_t index = gauges.size();
    Gauge& gauge = gauges.emplace_back(Gauge{tensor.name});
    ChooseLayout(float_graph, tensor.value, gauge);
    std::vector<at::Tensor> values;
    for (const std::vector<at::Tensor>& batch : batches) {
      if (index >= batch.size() || batch[index].numel() == 0) continue;
      const at::Tensor rows = gauge.Rows(batch[index]);
      values.push_back(rows.where(IsMeasurable(rows), 0));
    }
    if (values.empty()) {
      gauge.kind = OutputKind::kIgnored;
      continue;
    }
    const at::Tensor rows = LearnMoments(values, gauge);
    ChooseKind(float_graph, tensor, kinds, rows, gauge);
    if (gauge.holds_probabilities && gauge.kind == OutputKind::kClasses) {
      // A class that these samples lack hardly varies, and is measured against those that they
      // have.
      constexpr double kLeastShare = 0.1;
      gauge.column_variances.clamp_min_(gauge.column_variances.max().mul(kLeastShare));
    }
    constexpr int64_t kLeastMaskSize = 1024;
    constexpr double kLeastCover = 0.05;
    gauge.is_mask = gauge.kind == OutputKind::kScores && rows[0].numel() >= kLeastMaskSize &&
                    ShareOf(gauge.Probabilities(rows).gt(0.5)) >= kLeastCover;
    if (gauge.kind == OutputKind::kClasses) {
      // One row says nothing of what is usual.
      const bool has_rows = rows.size(0) * rows.size(1) >= kSamplesForMean;
      gauge.usual_probabilities =
          gauge.Probabilities(rows).mean(at::IntArrayRef{0, 1}).mul(has_rows ? 1 : 0);
    }
  }
  return gauges;
}

}  // namespace tare
