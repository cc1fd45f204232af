#include "calib/ptq/output_error.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>

#include "calib/data/compared.h"
#include "calib/data/tokens.h"
#include "calib/sim/feeds.h"

namespace tare {
namespace {

double Total(const at::Tensor& tensor) { return tensor.sum(at::kDouble).item<double>(); }

// [rows, scores]
at::Tensor LogProbabilities(const at::Tensor& logits) {
  // Softer than 1, so that the many samples on which the model is sure count too.
  constexpr double kTemperature = 2;
  at::Tensor scores = logits;
  while (scores.dim() > 2 && scores.size(-1) == 1) scores = scores.squeeze(-1);
  return scores.flatten(0, -2).to(at::kDouble).div(kTemperature).log_softmax(1);
}

}  // namespace

OutputError::OutputError(const Graph& float_graph) {
  if (IsClassifier(float_graph)) kind_ = Kind::kClasses;
  if (AsLanguageModel(float_graph)) kind_ = Kind::kTokens;
}

std::vector<ValueId> OutputError::TensorsOf(const Graph& graph) const {
  return kind_ == Kind::kNumbers ? ImitatedTensors(graph) : std::vector{LogitsOf(graph)};
}

void OutputError::Add(std::span<const at::Tensor> wanted, std::span<const at::Tensor> actual) {
  parts_.resize(wanted.size());
  if (kind_ != Kind::kNumbers) {
    const at::Tensor expected = LogProbabilities(wanted[0]);
    parts_[0].count += static_cast<double>(expected.size(0));
    parts_[0].errors +=
        Total(expected.exp().mul(expected.sub(LogProbabilities(actual[0]))).nan_to_num(0));
    return;
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    // An infinity, as of a mask, is no measure.
    const at::Tensor expected = wanted[i].nan_to_num(0, 0, 0).to(at::kDouble);
    parts_[i].count += static_cast<double>(expected.numel());
    parts_[i].errors += Total(expected.sub(actual[i].nan_to_num(0, 0, 0)).square());
    parts_[i].values += Total(expected);
    parts_[i].squares += Total(expected.square());
  }
}

double OutputError::value() const {
  double total = 0;
  for (const auto& [count, errors, values, squares] : parts_) {
    // A part that hardly varies is measured against its size.
    constexpr double kLeastShare = 1e-6;
    const double unit = kind_ == Kind::kNumbers
                            ? std::max(squares - values * values / count, kLeastShare * squares)
                            : count;
    if (unit > 0) total += std::max(errors, 0.0) / unit;
  }
  return total / static_cast<double>(std::max<size_t>(parts_.size(), 1));
}

Result<std::optional<double>> MeasureOutputError(const Graph& float_graph, const Graph& calibrated,
                                                 CalibrationData& data, const Selection& samples,
                                                 at::Device device) {
  const at::NoGradGuard no_gradients;
  sim::Executor in_float(float_graph, device);
  sim::Executor exact(calibrated, device);
  OutputError error(float_graph);
  TARE_RETURN_IF_ERROR(data.ForEach(samples, "judging", [&](const Batch& batch) -> Status {
    const auto run = [&](sim::Executor& executor) {
      const Graph& graph = executor.graph();
      return At(data.where(), executor.Run(ToFeeds(graph, batch.inputs), error.TensorsOf(graph)));
    };
    TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> wanted, run(in_float));
    TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> actual, run(exact));
    error.Add(wanted, actual);
    return {};
  }));
  return error.is_empty() ? std::nullopt : std::optional(error.value());
}

}  // namespace tare
