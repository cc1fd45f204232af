#include "calib/ptq/repair/sensitivity.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "calib/base/progress.h"
#include "calib/data/sampling.h"
#include "calib/data/streams/clips.h"
#include "calib/data/training/random.h"
#include "calib/ptq/call_cost.h"
#include "calib/sim/custom_gradient.h"
#include "calib/sim/dynamic.h"
#include "calib/sim/executor.h"
#include "calib/sim/feeds.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/samples.h"
#include "calib/verify/quality/judged.h"
#include "models/graph/selection.h"
#include "models/quant/placement.h"
#include "models/quant/precision.h"

namespace tare::repair {
namespace {

Graph WithoutDynamicRules(Graph graph) {
  for (Node& node : graph.nodes) {
    if (auto* weighted = As<Weighted>(node.op)) weighted->dynamic.reset();
  }
  // So that it never takes the device's formulas, which need a quantized input.
  graph.purpose = Purpose::kReference;
  return graph;
}

// Where an error enters a layer.
struct Site {
  enum class Kind : uint8_t { kInput, kDynamic, kWeights };

  size_t layer = 0;
  Kind kind = Kind::kInput;
  size_t input = 0;

  auto operator<=>(const Site&) const = default;
};

// A float run of one batch, node by node, in which every reader has a tensor of its own for
// autograd. It keeps the error of each rounding beside the tensor that the error would be added to.
class Prober {
 public:
  explicit Prober(const ProbedModel& model)
      : in_float_(WithoutDynamicRules(model.reference), model.device),
        calibrated_(WithoutDynamicRules(model.calibrated), model.device),
        rules_(model.calibrated),
        numbers_(NumberLayers(model.calibrated)),
        judged_values_(JudgedValues(model.calibrated)),
        has_counts_(HasCounts(model.calibrated)),
        centres_errors_(model.centres_errors),
        device_(model.device) {
    in_float_.SetQuantizers(false);
    calibrated_.SetQuantizers(false);
  }

  const DimSizes& sizes() const { return sizes_; }

  // Returns the judged tensors. The calls are clips of so many steps, which carry their state.
  Result<std::vector<at::Tensor>> Run(std::span<const Array> inputs, int64_t steps,
                                      size_t last_layer) {
    const Graph& graph = calibrated_.graph();
    calls_ = inputs[0].shape[0] / steps;
    std::vector<std::vector<at::Tensor>> judged(judged_values_.size());
    for (int64_t step = 0; step < steps; ++step) {
      BeginStep(StepOfClips(ToTensors(inputs), step, steps), /*follows=*/step > 0);
      for (size_t i = 0; i < graph.nodes.size(); ++i) TARE_RETURN_IF_ERROR(RunNode(i));
      for (size_t i = 0; i < judged.size(); ++i)
        judged[i].push_back(Read(judged_values_[i], {last_layer, Site::Kind::kInput, i}));
    }
    exact_.clear();
    rounded_.clear();
    return JoinSteps(judged);
  }

  // For each site and clip: what its error adds to the projection.
  std::map<Site, at::Tensor> Differentiate(const at::Tensor& projection) {
    effects_.clear();
    if (projection.requires_grad()) sim::Differentiate(projection, /*keeps_graph=*/true);
    return std::move(effects_);
  }

 private:
  void BeginStep(std::span<const at::Tensor> inputs, bool follows) {
    const Graph& graph = calibrated_.graph();
    const std::vector<at::Tensor> exact =
        std::exchange(exact_, std::vector<at::Tensor>(graph.values.size()));
    const std::vector<at::Tensor> rounded = std::exchange(rounded_, exact_);
    sizes_.clear();
    turns_.clear();
    for (const auto& [id, tensor] : ToFeeds(graph, inputs)) {
      Keep(id, tensor.to(device_).contiguous());
      Bind(graph.values[id].shape, std::span(tensor.sizes().data(), tensor.dim()).subspan(1),
           sizes_);
    }
    if (!follows) return;
    for (const auto& [input, output] : graph.states) {
      exact_[graph.inputs[input].value] = exact[graph.outputs[output].value];
      rounded_[graph.inputs[input].value] = rounded[graph.outputs[output].value];
    }
  }

  at::Tensor Rounded(ValueId id, const at::Tensor& tensor) const {
    const std::optional<AffineParams>& grid = calibrated_.graph().values[id].grid;
    return grid ? sim::QuantizeCentered(tensor.detach(), *grid).mul_(grid->scale) : tensor.detach();
  }

  void Keep(ValueId id, const at::Tensor& tensor) {
    const bool starts = tensor.is_floating_point() && !tensor.requires_grad();
    exact_[id] = starts ? tensor.detach().set_requires_grad(true) : tensor;
    if (!rounded_[id].defined()) rounded_[id] = Rounded(id, tensor);
  }

  struct ChannelSum {
    at::Tensor sums;
    int64_t rows = 0;
  };

  // By the mean of this batch and the earlier ones.
  static void Centre(const at::Tensor& error, ChannelSum& seen) {
    const at::Tensor sums = error.reshape({-1, error.size(-1)}).sum(0);
    const bool is_alike = seen.rows > 0 && seen.sums.sizes() == sums.sizes();
    seen = {is_alike ? seen.sums.add(sums) : sums,
            (is_alike ? seen.rows : 0) + error.numel() / error.size(-1)};
    error.sub_(seen.sums, 1 / static_cast<double>(seen.rows + 1));
  }

  // Returns a tensor like `exact`, through which the error is credited to the site.
  at::Tensor Watch(const at::Tensor& exact, const at::Tensor& changed, const Site& site) {
    if (!exact.requires_grad() || exact.numel() == 0 || changed.is_alias_of(exact)) return exact;
    const at::Tensor error = changed.sub(exact.detach());
    if (centres_errors_) Centre(error, channel_sums_[{site, turns_[site]++}]);
    return sim::WithGradient(
        exact.detach(), {exact}, [this, error, site](const at::Tensor& gradient) {
          const at::Tensor effect = gradient.mul(error).reshape({calls_, -1}).nansum(1);
          at::Tensor& sum = effects_[site];
          sum = sum.defined() ? sum.add(effect) : effect;
          return std::vector{gradient};
        });
  }

  at::Tensor Read(ValueId id, const Site& site) { return Watch(exact_[id], rounded_[id], site); }

  sim::Executor::Feeds FeedsOf(const Node& node, const std::vector<at::Tensor>& tensors) const {
    sim::Executor::Feeds feeds;
    for (const ValueId id : ActivationInputs(node)) {
      if (tensors[id].defined()) feeds[id] = tensors[id];
    }
    return feeds;
  }

  Status RunNode(size_t index) {
    const Node& node = calibrated_.graph().nodes[index];
    sim::Executor::Feeds feeds = FeedsOf(node, exact_);
    if (const std::optional<size_t> layer = numbers_[index]) {
      const std::span<const ValueId> inputs = ActivationInputs(node);
      for (auto& [id, tensor] : feeds)
        tensor = Read(id, {*layer, Site::Kind::kInput,
                           static_cast<size_t>(std::ranges::find(inputs, id) - inputs.begin())});
      const DynamicRule* rule = DynamicRuleOf(rules_.nodes[index].op);
      if (!feeds.empty() && feeds.begin()->second.numel() > 0 &&
          (rule != nullptr || As<FullyConnected>(node.op) != nullptr)) {
        at::Tensor& x = feeds.begin()->second;
        x = Watch(x,
                  sim::RoundDynamically(x.detach(), rule != nullptr ? *rule : DynamicRule{},
                                        TakesImages(node.op) ? 3 : 1),
                  {*layer, Site::Kind::kDynamic});
      }
    }
    const std::vector<ValueId> outputs = OutputsOf(node);
    TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> results,
                          RunAlone(in_float_, feeds, outputs));
    const auto is_changed = [&](const auto& feed) {
      return !rounded_[feed.first].is_alias_of(exact_[feed.first]);
    };
    if (!numbers_[index] && std::ranges::any_of(feeds, is_changed)) {
      TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> moved,
                            RunAlone(in_float_, FeedsOf(node, rounded_), outputs));
      rounded_[node.output] = Rounded(node.output, moved[0]);
    }
    for (size_t i = 0; i < outputs.size(); ++i) Keep(outputs[i], results[i]);
    return numbers_[index] ? WatchConstants(node, numbers_[index].value(), feeds) : Status();
  }

  // The error of weights and other constants enters at the node's result.
  Status WatchConstants(const Node& node, size_t layer, sim::Executor::Feeds feeds) {
    for (auto& [id, tensor] : feeds) tensor = tensor.detach();
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId id = node.inputs[i];
      const Value& value = calibrated_.graph().values[id];
      if (!value.constant || AnyGridOf(value) == nullptr) continue;
      calibrated_.SetQuantizer(id, true);
      TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> changed,
                            RunAlone(calibrated_, feeds, std::array{node.output}));
      calibrated_.SetQuantizer(id, false);
      const bool is_input = value.grid || IsRescaling(node);
      const at::Tensor watched =
          Watch(exact_[node.output], changed[0],
                {layer, is_input ? Site::Kind::kInput : Site::Kind::kWeights, value.grid ? i : 0});
      exact_[node.output] = watched;
    }
    return {};
  }

  Result<std::vector<at::Tensor>> RunAlone(sim::Executor& executor,
                                           const sim::Executor::Feeds& feeds,
                                           std::span<const ValueId> fetches) {
    return executor.RunWith(feeds, fetches, {.sizes = &sizes_, .follows_count = has_counts_});
  }

  sim::Executor in_float_;
  sim::Executor calibrated_;
  const Graph& rules_;
  std::vector<std::optional<size_t>> numbers_;
  std::vector<ValueId> judged_values_;
  bool has_counts_;
  bool centres_errors_;
  at::Device device_;
  int64_t calls_ = 0;
  DimSizes sizes_;
  // For each value: its float tensor, and that with the roundings since it was computed.
  std::vector<at::Tensor> exact_;
  std::vector<at::Tensor> rounded_;
  std::map<Site, at::Tensor> effects_;
  // A site may have several errors, which come in the same order in each run.
  std::map<Site, int> turns_;
  std::map<std::pair<Site, int>, ChannelSum> channel_sums_;
};

std::vector<int64_t> ChooseProbed(const CalibrationData& data, int64_t count) {
  std::vector<int64_t> chosen;
  for (const std::vector<int64_t>* among : {&data.unseen(), &data.samples()}) {
    for (const int64_t index :
         ChooseSamples(std::ssize(*among), count - std::ssize(chosen), /*seed=*/0))
      chosen.push_back((*among)[index]);
  }
  std::ranges::sort(chosen);
  chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
  return chosen;
}

// Each sample's clip, one after the other. Those of streams that are too short are left out.
std::vector<int64_t> ClipsAround(const DataLayout& layout, std::span<const int64_t> samples,
                                 int64_t steps) {
  if (steps == 1) return {samples.begin(), samples.end()};
  std::vector<int64_t> clips;
  for (const int64_t sample : samples) {
    const auto [first, end] = layout.StreamOf(sample);
    if (end - first < steps) continue;
    const int64_t start = std::min(sample, end - steps);
    for (int64_t step = 0; step < steps; ++step) clips.push_back(start + step);
  }
  return clips;
}

// Long enough to show what an error does to later steps.
int64_t StepsToProbe(const DataLayout& layout, std::span<const int64_t> samples) {
  int64_t steps = 1;
  for (size_t i = 0; layout.has_streams() && i < samples.size(); ++i) {
    const auto [first, end] = layout.StreamOf(samples[i]);
    steps = std::max(steps, std::min(end - first, kClipSteps / 2));
  }
  return steps;
}

std::vector<double*> FiguresOf(std::span<LayerNoise> layers) {
  std::vector<double*> figures;
  for (LayerNoise& layer : layers) {
    for (double& noise : layer.inputs) figures.push_back(&noise);
    figures.insert(figures.end(), {&layer.dynamic, &layer.weights});
  }
  return figures;
}

void AddEffects(const std::map<Site, at::Tensor>& effects, std::vector<LayerNoise>& layers) {
  for (const auto& [site, effect] : effects) {
    LayerNoise& layer = layers[site.layer];
    // The nodes of a gated activation have more inputs than its table had.
    double& noise = site.kind == Site::Kind::kInput
                        ? layer.inputs[std::min(site.input, layer.inputs.size() - 1)]
                    : site.kind == Site::Kind::kDynamic ? layer.dynamic
                                                        : layer.weights;
    noise += effect.to(at::kDouble).nan_to_num(0).square().sum().item<double>();
  }
}

}  // namespace

Result<Sensitivity> MeasureSensitivity(const ProbedModel& model, std::span<const Gauge> gauges,
                                       std::span<const QualityCheck> checks, CalibrationData& data,
                                       int64_t most_calls) {
  constexpr double kMultiplyAdds = 1e10;
  // Each gives one normally distributed number for each rounding, so its power is off by a quarter.
  const int64_t projections = std::min<int64_t>(2 * most_calls, 32);
  // Of the activations, which are held about three times.
  constexpr int64_t kBatchBytes = int64_t{100} << 20;
  TARE_ASSIGN_OR_RETURN(const CallCost cost, MeasureCall(model.reference, data));
  Feeder& feeder = data.feeder();
  const int64_t per_call = feeder.samples_per_call();
  const std::vector<int64_t> probed = ChooseProbed(
      data,
      per_call * cost.CallsWithin(kMultiplyAdds, std::min<int64_t>(most_calls, 8), most_calls));
  const int64_t steps = StepsToProbe(feeder.layout(), probed);
  const std::vector<int64_t> samples = ClipsAround(feeder.layout(), probed, steps);
  const int64_t repeats =
      std::max<int64_t>(projections * per_call * steps / std::ssize(samples), 1);
  const auto batch_size = static_cast<size_t>(
      per_call * steps * std::max<int64_t>(kBatchBytes / cost.bytes() / steps, 1));

  std::vector<LayerNoise> silence;
  for (const LayerPrecision& layer : DescribeLayers(model.calibrated))
    silence.push_back({std::vector<double>(layer.inputs.size())});
  Sensitivity found{{checks.size(), silence}};
  const at::AutoGradMode gradients(true);
  Prober prober(model);
  std::mt19937_64 random = feed::RandomFor(feed::Purpose::kProbes, /*seed=*/0);
  ProgressMeter progress("measuring each layer", std::ssize(samples));
  for (std::span<const int64_t> rest = samples; !rest.empty();) {
    const std::span<const int64_t> most = rest.first(std::min(batch_size, rest.size()));
    const std::span<const int64_t> indices =
        steps > 1 ? feeder.layout().FirstAlike(most) : feeder.CutIntoBatches(most)[0];
    rest = rest.subspan(indices.size());
    TARE_ASSIGN_OR_RETURN(const Batch batch, feeder.Read(indices));
    TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> judged,
                          At(data.where(), prober.Run(batch.inputs, steps, silence.size() - 1)));
    for (size_t i = 0; i < checks.size() * repeats; ++i) {
      const QualityCheck& check = checks[i % checks.size()];
      const Gauge& gauge = gauges[check.tensor];
      const at::Tensor rows = gauge.Rows(judged[check.tensor]);
      if (rows.numel() == 0) continue;
      const at::Tensor probe = gauge.DrawProbe(check.aspect, rows.detach().cpu(), random);
      AddEffects(prober.Differentiate(rows.mul(probe.to(model.device)).sum()),
                 found.checks[i % checks.size()]);
    }
    if (found.calls == 0) found.sizes = prober.sizes();
    found.calls += batch.inputs[0].shape[0];
    progress.Advance(std::ssize(indices));
  }
  return found;
}

void ScaleTo(double total, std::span<const LayerPrecision> precisions,
             std::span<LayerNoise> layers) {
  double found = 0;
  for (size_t i = 0; i < layers.size(); ++i) found += layers[i].Total(precisions[i]);
  for (double* figure : FiguresOf(layers)) *figure *= std::isnormal(found) ? total / found : 0;
}

void ShareOfLeader(std::span<LayerNoise> layers, WorkerGroup& workers) {
  const std::vector<double*> figures = FiguresOf(layers);
  std::vector<double> own;
  for (const double* figure : figures) own.push_back(*figure);
  const std::vector<double> leaders = workers.Gather(own)[0];
  for (size_t i = 0; i < figures.size(); ++i) *figures[i] = leaders.at(i);
}

}  // namespace tare::repair
