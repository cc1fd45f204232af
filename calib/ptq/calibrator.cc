#include "calib/ptq/calibrator.h"

#include <ATen/ops/aminmax.h>
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <utility>

#include "calib/engine/feeds.h"
#include "calib/ptq/bias_correction.h"
#include "calib/ptq/scales.h"
#include "models/graph/sentinel.h"
#include "models/quant/placement.h"

namespace tare {
namespace {

class StreamingCalibrator : public Calibrator {
 public:
  StreamingCalibrator(Graph graph, const ObserverOptions& options)
      : executor_(std::move(graph)),
        owners_(FindGridOwners(executor_.graph())),
        bias_correction_(executor_.graph()) {
    const Graph& prepared = executor_.graph();
    // Inputs are often on a grid already, and the extremes of outputs are what
    // the user is after, so neither is clipped.
    for (const auto* ports : {&prepared.inputs, &prepared.outputs}) {
      for (const Port& port : *ports) Watch(port.value, {ObserverOptions::Method::kMinMax});
    }
    for (const Node& node : prepared.nodes) {
      if (As<Softmax>(node.op) == nullptr) continue;
      for (const ValueId id : {node.inputs[0], node.output})
        Watch(id, {ObserverOptions::Method::kMinMax});
    }
    is_source_.assign(prepared.values.size(), true);
    for (const Node& node : prepared.nodes) {
      Watch(node.output, options);
      is_source_[node.output] = RuleOf(node.op) != QuantRule::kSharedGrid;
    }
  }

  Status Observe(std::span<const Array> inputs, std::span<const int64_t> first_samples) override {
    const Graph& graph = executor_.graph();
    const auto watcher = [&](ValueId id, const at::Tensor& tensor) -> Status {
      bias_correction_.Observe(id, tensor);
      if (!is_source_[id]) return {};
      const at::Tensor dense = tensor.contiguous();
      const auto [min, max] = at::aminmax(dense);
      const Range extremes{min.item<float>(), max.item<float>()};
      if (!std::isfinite(extremes.min) || !std::isfinite(extremes.max)) {
        const at::Tensor finite = dense.isfinite().view({dense.size(0), -1}).all(1);
        return InvalidArgument(fmt::format(
            "sample {}: tensor '{}' holds a NaN or an infinity in the float model; check the data "
            "and its preprocessing",
            first_samples[finite.to(at::kInt).argmin().item<int64_t>()], graph.values[id].name));
      }
      observers_.at(owners_[id])->Observe(sim::SpanOf<float>(dense), extremes);
      return {};
    };
    return executor_.Run(ToFeeds(graph, inputs), ValuesOf(graph.outputs), watcher).status();
  }

  Result<Graph> Finish() override {
    Graph graph = executor_.graph();
    std::vector<Range> ranges(graph.values.size());
    for (const auto& [owner, observer] : observers_) ranges[owner] = observer->Choose();
    std::vector<ValueId> gridded = ValuesOf(graph.inputs);
    for (const Node& node : graph.nodes) {
      gridded.push_back(node.output);
      const auto* pad = As<Pad>(node.op);
      if (pad != nullptr && !IsSentinel(pad->value))
        ranges[owners_[node.output]].Include(pad->value);
      for (const ValueId input : ActivationInputs(node)) {
        if (!graph.values[input].constant) continue;
        gridded.push_back(input);
        for (const float x : graph.values[input].elements<float>())
          ranges[owners_[input]].Include(x);
      }
    }
    for (const ValueId id : gridded) graph.values[id].grid = GridFor(ranges[owners_[id]]);
    TARE_RETURN_IF_ERROR(ChooseScales(graph));
    bias_correction_.Apply(graph);
    // The limits depend on the biases.
    TARE_RETURN_IF_ERROR(ChooseScales(graph));
    return graph;
  }

 private:
  // The first call for a grid chooses its observer.
  void Watch(ValueId id, const ObserverOptions& options) {
    std::unique_ptr<Observer>& observer = observers_[owners_[id]];
    if (observer == nullptr) observer = MakeObserver(options);
  }

  sim::Executor executor_;
  std::vector<ValueId> owners_;
  BiasCorrection bias_correction_;
  std::map<ValueId, std::unique_ptr<Observer>> observers_;
  // False for values that only pass on what was observed before them.
  std::vector<bool> is_source_;
};

}  // namespace

Result<std::unique_ptr<Calibrator>> Calibrator::Create(Graph graph,
                                                       const ObserverOptions& options) {
  TARE_RETURN_IF_ERROR(PrepareForGrids(graph));
  return std::make_unique<StreamingCalibrator>(std::move(graph), options);
}

Graph Freeze(const Graph& calibrated) { return sim::Parameters(calibrated).Freeze(); }

}  // namespace tare
