#include "calib/ptq/search/trace.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <set>

#include "calib/ptq/call_cost.h"
#include "calib/sim/feeds.h"
#include "calib/verify/quality/judged.h"
#include "calib/verify/quality/meter.h"
#include "models/quant/parts.h"

namespace tare::search {

Result<Trace> Trace::Record(Prepared& model, CalibrationData& data, int64_t experiments,
                            int64_t most_calls) {
  // An experiment runs half of the model, on average.
  const double multiply_adds = 4e12 / static_cast<double>(experiments + 1);
  constexpr int64_t kFewestCalls = 4;
  const at::NoGradGuard no_gradients;
  Trace trace(model);
  const Graph& graph = trace.reference_;
  TARE_ASSIGN_OR_RETURN(const CallCost cost, MeasureCall(graph, data));
  const int64_t fitting = model.recipe().calibration.cache_bytes() / cost.bytes();
  const int64_t calls =
      std::clamp<int64_t>(fitting, 1, cost.CallsWithin(multiply_adds, kFewestCalls, most_calls));
  TARE_ASSIGN_OR_RETURN(
      const std::vector<at::Tensor> batch,
      ReadOneBatch(data, {.share = model.recipe().calibration.held_out, .most = calls}));
  sim::Executor executor(graph, model.device());
  executor.SetQuantizers(false);
  const auto keep = [&](ValueId id, const at::Tensor& value) { return trace.values_[id] = value; };
  TARE_RETURN_IF_ERROR(executor
                           .RunWith(ToFeeds(graph, batch), ComparableOutputs(graph),
                                    {.rewriter = keep, .sizes = &trace.sizes_})
                           .status());
  TARE_ASSIGN_OR_RETURN(
      trace.wanted_,
      trace.RunFrom(executor, graph.nodes.size(), JudgedValues(graph, /*after_selection=*/false)));
  QualityMeter meter(model.float_graph(), model.recipe().quality.kinds);
  meter.Add(trace.wanted_, trace.wanted_);
  meter.Finish();
  trace.gauges_ = meter.gauges();
  return trace;
}

Result<std::vector<at::Tensor>> Trace::RunFrom(sim::Executor& executor, size_t first_node,
                                               std::span<const ValueId> fetches,
                                               sim::Executor::Hooks hooks,
                                               const sim::Executor::Feeds& changed) const {
  const at::NoGradGuard no_gradients;
  std::set<ValueId> needed(fetches.begin(), fetches.end());
  for (size_t i = reference_.nodes.size(); i-- > first_node;) {
    const Node& node = reference_.nodes[i];
    if (needed.erase(node.output) > 0) needed.insert(node.inputs.begin(), node.inputs.end());
  }
  sim::Executor::Feeds feeds;
  for (const ValueId id : needed) {
    if (values_.contains(id)) feeds[id] = changed.contains(id) ? changed.at(id) : values_.at(id);
  }
  DimSizes sizes = sizes_;
  hooks.sizes = &sizes;
  return executor.RunWith(feeds, fetches, hooks);
}

Result<double> Trace::ErrorFrom(sim::Executor& executor, size_t first_node,
                                const sim::Executor::Feeds& changed) const {
  TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> actual,
                        RunFrom(executor, first_node,
                                JudgedValues(reference_, /*after_selection=*/false), {}, changed));
  QualityMeter meter(gauges_);
  meter.Add(wanted_, actual);
  return meter.Finish().noise();
}

}  // namespace tare::search
