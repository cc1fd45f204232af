#include "calib/qat/quality_loss.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "calib/data/batch_axis.h"
#include "calib/sim/tensors.h"
#include "calib/verify/quality/judged.h"
#include "calib/verify/quality/learn_gauges.h"
#include "models/quant/parts.h"

namespace tare::qat {
namespace {

// One part of the loss, on one of the compared tensors.
struct LossTerm {
  enum class Form : uint8_t { kValues, kScores, kClasses };

  Form form = Form::kValues;
  size_t tensor = 0;
  // How the tensor falls into rows and columns.
  Gauge layout;
  // Divides the errors: one number, or one for each column.
  at::Tensor units;
  double weight = 1;

  at::Tensor Rows(const at::Tensor& samples) const {
    return layout.Rows(layout.has_batch_axis ? samples.unsqueeze(1) : samples);
  }
};

// The divergence of each score from the float model's.
at::Tensor ScoreErrors(const at::Tensor& wanted, const at::Tensor& actual) {
  const at::Tensor p = wanted.sigmoid();
  // Each is a difference of small numbers where the score is near 0, as most are.
  return at::softplus(actual).sub(at::softplus(wanted)).sub(p.mul(actual.sub(wanted)));
}

at::Tensor ClassErrors(const at::Tensor& wanted, const at::Tensor& actual) {
  const at::Tensor logarithms = wanted.log_softmax(-1);
  return logarithms.exp().mul(logarithms.sub(actual.log_softmax(-1))).sum(-1);
}

// A detector's boxes matter where it finds something. Empty unless scores have as many rows.
std::optional<at::Tensor> RowWeights(std::span<const LossTerm> terms,
                                     std::span<const at::Tensor> wanted, int64_t rows) {
  for (const LossTerm& term : terms) {
    if (term.form != LossTerm::Form::kScores || rows == 1 || term.layout.is_mask) continue;
    const at::Tensor scores = term.Rows(wanted[term.tensor]);
    const at::Tensor best = scores.size(1) == 1 ? scores.mT() : scores.amax(2, /*keepdim=*/true);
    if (best.size(1) != rows) continue;
    constexpr double kElsewhere = 0.1;
    const at::Tensor shares = best.sigmoid();
    return shares.mul(rows).div(shares.sum(1, /*keepdim=*/true).clamp_min(1)).add(kElsewhere);
  }
  return std::nullopt;
}

// For each sample, in units of about the error that a quality of 0 dB stands for.
at::Tensor ErrorsOf(const LossTerm& term, std::span<const LossTerm> terms,
                    std::span<const at::Tensor> all_wanted, const at::Tensor& result) {
  at::Tensor wanted = term.Rows(all_wanted[term.tensor]);
  const at::Tensor is_measurable = IsMeasurable(wanted);
  const double stand_in = term.form == LossTerm::Form::kValues ? 0 : -1e4;
  const at::Tensor actual = term.Rows(result).where(is_measurable, stand_in);
  wanted = wanted.where(is_measurable, stand_in);
  if (term.form == LossTerm::Form::kValues) {
    at::Tensor errors = actual.sub(wanted).square().div(term.units);
    const bool is_scored = std::ranges::count(terms, term.tensor, &LossTerm::tensor) > 1;
    if (const auto weights = RowWeights(terms, all_wanted, wanted.size(1)); weights && !is_scored)
      errors = errors.mul(*weights);
    return errors.mean(at::IntArrayRef{1, 2});
  }
  const auto errors_of = term.form == LossTerm::Form::kScores ? ScoreErrors : ClassErrors;
  // Twice a small divergence is the squared error of a logit, weighted by the variance of its
  // score.
  return errors_of(wanted, actual).flatten(1).mean(1).mul(2).div(term.units);
}

// The input of the sigmoid or softmax that gave a value.
std::optional<ValueId> LogitsBehind(const Graph& graph, ValueId value) {
  const Node* source = SourceOf(graph, value);
  if (source == nullptr) return std::nullopt;
  const auto* table = As<LookupTable>(source->op);
  const bool is_sigmoid =
      table != nullptr && table->expression == Apply(Function::kSigmoid, Expression());
  if (!is_sigmoid && As<Softmax>(source->op) == nullptr) return std::nullopt;
  return source->inputs[0];
}

double MeanScore(const Gauge& gauge, std::span<const at::Tensor> seen) {
  double sum = 0;
  double count = 0;
  double samples = 0;
  for (const at::Tensor& rows : seen) {
    sum += gauge.Probabilities(rows).nan_to_num(0).sum().item<double>();
    count += static_cast<double>(rows.numel());
    samples += static_cast<double>(rows.size(0));
  }
  // Where next to nothing is found, small errors are no fault.
  return count > 0 ? std::max(sum, 0.1 * samples) / count : 1;
}

// One variance, or one for each column.
std::vector<double> UnitsOfValues(const Gauge& gauge, std::span<const at::Tensor> seen) {
  const at::Tensor variances = gauge.column_variances.to(at::kDouble);
  const bool has_own = std::ranges::all_of(
      seen, [&](const at::Tensor& rows) { return rows.size(2) == variances.numel(); });
  if (!has_own || variances.numel() > Gauge::kMostColumns) return {variances.mean().item<double>()};
  std::vector<at::Tensor> parts;
  for (const at::Tensor& rows : seen) parts.push_back(rows.flatten(0, 1));
  const at::Tensor all = at::cat(parts);
  // A column that mostly has one value, as after a ReLU, has not shown how large it can be.
  const at::Tensor is_sparse = all.eq(std::get<0>(all.median(0))).sum(0).mul(2).gt(all.size(0));
  return sim::ToVector<double>(
      at::where(is_sparse, variances.maximum(variances.mean()), variances));
}

}  // namespace

Result<QualityLoss> MakeQualityLoss(const Prepared& model, const OutputKinds& kinds,
                                    std::span<const std::vector<at::Tensor>> batches) {
  const Graph& float_graph = model.float_graph();
  const std::vector<ValueId> in_float = JudgedValues(float_graph, /*after_selection=*/false);
  const std::vector<ValueId> in_placed = JudgedValues(model.graph(), /*after_selection=*/false);
  const std::vector<Gauge> gauges = LearnGauges(float_graph, kinds, batches);
  // All workers must have the same loss.
  const auto of_leader = [&](const std::vector<double>& own) {
    return model.workers().Gather(own)[0];
  };
  const auto units = [&](const std::vector<double>& own) {
    return gpu::Upload(sim::ToTensor(of_leader(own)).to(at::kFloat), model.device());
  };

  NamedTensors compared;
  std::vector<LossTerm> terms;
  const auto compare = [&](ValueId wanted, ValueId actual) {
    compared.in_float.push_back(wanted);
    compared.in_placed.push_back(actual);
    return compared.in_float.size() - 1;
  };
  for (size_t i = 0; i < in_float.size(); ++i) {
    Gauge gauge = gauges[i];
    const bool has_values = gauge.column_variances.defined();
    const std::vector<double> facts =
        of_leader({static_cast<double>(gauge.kind), gauge.holds_probabilities ? 1.0 : 0.0,
                   gauge.is_mask ? 1.0 : 0.0});
    gauge.kind = static_cast<OutputKind>(facts[0]);
    gauge.holds_probabilities = facts[1] != 0;
    gauge.is_mask = facts[2] != 0;
    if (gauge.kind == OutputKind::kIgnored) continue;

    const bool are_scores = gauge.kind == OutputKind::kScores;
    const bool decides =
        are_scores || gauge.kind == OutputKind::kClasses || gauge.kind == OutputKind::kTokens;
    const std::optional<ValueId> logits = LogitsBehind(float_graph, in_float[i]);
    const std::optional<ValueId> own_logits = LogitsBehind(model.graph(), in_placed[i]);
    const auto form = are_scores ? LossTerm::Form::kScores : LossTerm::Form::kClasses;
    std::vector<at::Tensor> seen;
    for (const std::vector<at::Tensor>& batch : batches) {
      if (has_values && batch[i].numel() > 0) seen.push_back(gauge.Rows(batch[i]));
    }
    const double found = are_scores ? MeanScore(gauge, seen) : 1;
    if (decides && gauge.holds_probabilities && logits && own_logits) {
      const Shape& shape = float_graph.values[*logits].shape;
      Gauge layout{.is_mask = gauge.is_mask, .has_batch_axis = HasBatchAxis(float_graph, *logits)};
      if (std::ssize(shape) > (layout.has_batch_axis ? 1 : 0))
        layout.column_axis = std::ssize(shape);
      terms.push_back({form, compare(*logits, *own_logits), std::move(layout), units({found})});
      continue;
    }
    const size_t tensor = compare(in_float[i], in_placed[i]);
    const bool are_logits = decides && !gauge.holds_probabilities;
    if (are_logits) terms.push_back({form, tensor, gauge, units({found})});
    if (are_logits && gauge.is_stated) continue;
    const std::vector<double> variances =
        seen.empty() ? std::vector{1.0} : UnitsOfValues(gauge, seen);
    // That they are logits may be a wrong guess.
    constexpr double kBesideScores = 0.1;
    terms.push_back(
        {LossTerm::Form::kValues, tensor, gauge, units(variances), are_logits ? kBesideScores : 1});
  }

  if (terms.empty())
    return InvalidArgument(
        "every output is ignored, so there is nothing to train for; take one out of --output-kind "
        "NAME=ignored");
  const Loss loss = [terms](const LossInputs& inputs) -> Result<at::Tensor> {
    // Roots keep one bad sample or output from drowning the rest. They are smooth below this.
    constexpr double kGoodError = 0.001;
    const std::vector<at::Tensor>& wanted = inputs.float_outputs();
    at::Tensor sum = inputs.outputs[0].new_zeros({});
    double weights = 0;
    for (const LossTerm& term : terms) {
      weights += term.weight;
      if (wanted[term.tensor].numel() == 0) continue;
      const at::Tensor errors = ErrorsOf(term, terms, wanted, inputs.outputs[term.tensor]);
      const at::Tensor roots =
          errors.clamp_min(0).add(kGoodError).sqrt().sub(std::sqrt(kGoodError));
      sum = sum.add(roots.mean(), term.weight);
    }
    return sum.div(weights);
  };
  return QualityLoss{std::move(compared), loss};
}

}  // namespace tare::qat
