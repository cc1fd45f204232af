#include "calib/ptq/refine/lockstep.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>

#include "calib/data/training/random.h"
#include "calib/data/training/variation.h"
#include "calib/sim/feeds.h"

namespace tare::refine {
namespace {

// For a model's first input, when it has that shape.
std::optional<feed::Variation> VariationFor(const Graph& graph, const std::vector<int64_t>& shape) {
  std::vector<DataInput> inputs = DataInputsOf(graph);
  inputs[0].shape = ToShape(shape);
  return feed::Variation::For(inputs);
}

}  // namespace

Lockstep::Lockstep(const Graph& graph, const Setting& setting)
    : setting_(setting),
      in_float_(setting.reference, setting.device),
      readers_(CountReaders(graph)),
      random_(feed::RandomFor(feed::Purpose::kAugmentation, setting.recipe.seed)) {
  in_float_.SetQuantizers(false);
  SetGraph(graph);
}

void Lockstep::SetGraph(const Graph& graph) {
  quantized_ = std::make_unique<sim::Executor>(graph, setting_.device);
}

Status Lockstep::Read() {
  constexpr int64_t kMostCalls = 512;
  CalibrationData& data = setting_.data;
  TARE_ASSIGN_OR_RETURN(cost_, MeasureCall(in_float_.graph(), data));
  const int64_t calls = std::clamp<int64_t>(FittingCalls(0), 2, kMostCalls);
  const std::vector<int64_t> first =
      data.Select(setting_.samples.AtMost(calls * data.feeder().samples_per_call()));
  samples_ = first;
  taken_ = std::ssize(first);
  std::ranges::set_difference(data.Select(setting_.samples), first, std::back_inserter(samples_));
  feed::Shuffle(std::span(samples_).subspan(taken_), random_);
  return Add(first, /*is_varied=*/false);
}

Result<Curvatures> Lockstep::Weigh() const {
  std::vector<sim::Executor::Feeds> feeds;
  for (const auto& [exact, rounded] : batches_) feeds.push_back(exact.values);
  return At(setting_.data.where(), MeasureCurvatures(setting_, feeds));
}

Status Lockstep::ReadMore() {
  constexpr double kMultiplyAdds = 1.5e12;
  constexpr int64_t kMostCopies = 8;
  const int64_t real = std::ssize(samples_);
  const bool may_vary =
      setting_.recipe.training.augment != false &&
      VariationFor(setting_.reference, setting_.data.feeder().layout().sample_shapes[0])
          .has_value();
  const int64_t calls = std::min(FittingCalls(done_.empty() ? 0 : done_.back() + 1),
                                 cost_.CallsWithin(kMultiplyAdds, 0, 1024));
  const int64_t wanted = std::min(calls * setting_.data.feeder().samples_per_call(),
                                  may_vary ? kMostCopies * real : real);
  while (taken_ < wanted) {
    const int64_t count = std::min(wanted - taken_, real - taken_ % real);
    const auto begin = samples_.begin() + taken_ % real;
    std::vector<int64_t> next(begin, begin + count);
    std::ranges::sort(next);
    TARE_RETURN_IF_ERROR(Add(next, /*is_varied=*/taken_ >= real));
    taken_ += count;
  }
  return {};
}

Status Lockstep::Add(std::span<const int64_t> samples, bool is_varied) {
  const Graph& graph = in_float_.graph();
  return setting_.data.feeder().ForEachBatch(samples, "reading", [&](const Batch& batch) -> Status {
    Flows& flows = batches_.emplace_back();
    auto& [exact, rounded] = flows;
    for (auto [id, tensor] : ToFeeds(graph, batch.inputs)) {
      const auto variation =
          is_varied ? VariationFor(graph, tensor.sizes().slice(1).vec()) : std::nullopt;
      if (variation) tensor = variation->Apply(tensor, random_);
      exact.values[id] = tensor.to(setting_.device).clone();
    }
    for (const auto& [id, tensor] : exact.values) {
      TARE_ASSIGN_OR_RETURN(const auto fetched, quantized_->RunWith({{id, tensor}}, std::array{id},
                                                                    {.sizes = &rounded.sizes}));
      rounded.values[id] = fetched[0];
    }
    exact.sizes = rounded.sizes;
    std::vector<int> readers = CountReaders(graph);
    for (const size_t index : done_) {
      const Node& node = quantized_->graph().nodes[index];
      for (const ValueId id : ActivationInputs(node)) --readers[id];
      TARE_RETURN_IF_ERROR(At(setting_.data.where(), Advance(node, readers, flows)));
    }
    return {};
  });
}

std::vector<InputPair> Lockstep::InputsOf(ValueId id) const {
  std::vector<InputPair> inputs;
  for (const auto& [exact, rounded] : batches_) {
    const auto found = exact.values.find(id);
    if (found == exact.values.end() || found->second.numel() == 0) continue;
    inputs.push_back({found->second, rounded.values.at(id)});
  }
  return inputs;
}

Status Lockstep::Run(size_t node) {
  const Node& own = quantized_->graph().nodes[node];
  for (const ValueId id : ActivationInputs(own)) --readers_[id];
  done_.push_back(node);
  for (Flows& flows : batches_)
    TARE_RETURN_IF_ERROR(At(setting_.data.where(), Advance(own, readers_, flows)));
  return {};
}

Status Lockstep::Advance(const Node& node, std::span<const int> readers, Flows& flows) {
  const std::vector<ValueId> outputs = OutputsOf(node);
  const auto advance = [&](sim::Executor& executor, Flow& flow) -> Status {
    sim::Executor::Feeds feeds;
    for (const ValueId id : ActivationInputs(node)) {
      if (flow.values.contains(id)) feeds[id] = flow.values[id];
    }
    TARE_ASSIGN_OR_RETURN(const auto results,
                          executor.RunWith(feeds, outputs, {.sizes = &flow.sizes}));
    for (size_t i = 0; i < outputs.size(); ++i) flow.values[outputs[i]] = results[i];
    std::erase_if(flow.values, [&](const auto& entry) { return readers[entry.first] == 0; });
    return {};
  };
  TARE_RETURN_IF_ERROR(advance(in_float_, flows.first));
  return advance(*quantized_, flows.second);
}

int64_t Lockstep::FittingCalls(size_t first) const {
  constexpr int64_t kMostBytes = 600'000'000;
  const Graph& graph = in_float_.graph();
  std::vector<int> readers = CountReaders(graph);
  int64_t live = 0;
  for (const Port& input : graph.inputs) live += cost_.elements[input.value];
  int64_t most = 1;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    if (i >= first) most = std::max(most, live);
    live += cost_.elements[node.output];
    for (const ValueId id : ActivationInputs(node))
      live -= --readers[id] == 0 ? cost_.elements[id] : 0;
  }
  return std::min(kMostBytes, setting_.cache_bytes()) /
         (2 * std::max(most, live) * int64_t{sizeof(float)});
}

}  // namespace tare::refine
