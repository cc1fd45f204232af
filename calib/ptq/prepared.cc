#include "calib/ptq/prepared.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "calib/card/memory.h"
#include "calib/engine/feeds.h"
#include "calib/ptq/scales.h"
#include "calib/ptq/thaw.h"
#include "calib/recipe/plan.h"
#include "models/serialize/serialize.h"
#include "sdk/format/checksum.h"

namespace tare {
namespace {

std::vector<std::shared_ptr<const Elements>> ConstantsOf(const Graph& graph) {
  std::vector<std::shared_ptr<const Elements>> constants;
  for (const Value& value : graph.values) constants.push_back(value.constant);
  return constants;
}

}  // namespace

Prepared::Prepared(Graph float_graph, Recipe recipe, Registry registry, const Workplace& workplace)
    : float_graph_(std::move(float_graph)),
      recipe_(std::move(recipe)),
      registry_(std::move(registry)),
      workplace_(workplace),
      // Workers may share a machine, but never a GPU.
      memory_(card::AvailableMemory(device()) / (device().is_cpu() ? team().shard().count : 1)) {}

Result<std::unique_ptr<Prepared>> Prepared::Create(Graph float_graph, Recipe recipe,
                                                   Registry registry, const Workplace& workplace) {
  TARE_ASSIGN_OR_RETURN(Graph placed, Place(float_graph, recipe));
  std::unique_ptr<Prepared> model(
      new Prepared(std::move(float_graph), std::move(recipe), std::move(registry), workplace));
  TARE_RETURN_IF_ERROR(model->Adopt(std::move(placed)));
  return model;
}

Result<std::unique_ptr<Prepared>> Prepared::CreateFrom(std::span<const std::byte> file,
                                                       Graph float_graph, Recipe recipe,
                                                       Registry registry,
                                                       const Workplace& workplace) {
  TARE_ASSIGN_OR_RETURN(Graph frozen, Deserialize(file));
  TARE_ASSIGN_OR_RETURN(Graph thawed, Thaw(std::move(frozen), float_graph));
  TARE_RETURN_IF_ERROR(CheckFitsRecipe(thawed, float_graph, recipe));
  std::unique_ptr<Prepared> model(
      new Prepared(std::move(float_graph), std::move(recipe), std::move(registry), workplace));
  model->init_checksum_ = format::FileChecksum(file);
  model->reference_constants_ = ConstantsOf(thawed);
  TARE_RETURN_IF_ERROR(model->ContinueFrom(std::move(thawed)));
  return model;
}

Result<std::unique_ptr<Prepared>> Prepared::With(Graph placed) const {
  std::unique_ptr<Prepared> model(new Prepared(float_graph_, recipe_, registry_, workplace_));
  TARE_RETURN_IF_ERROR(model->Adopt(std::move(placed)));
  return model;
}

Graph Prepared::Reference() const {
  Graph reference = graph();
  for (ValueId id = 0; id < reference_constants_.size(); ++id) {
    reference.values[id].constant = reference_constants_[id];
  }
  return reference;
}

Status Prepared::Adopt(Graph graph) {
  reference_constants_ = ConstantsOf(graph);
  return Take(std::move(graph));
}

Status Prepared::Take(Graph graph) {
  std::vector<Point> earlier = std::exchange(points_, {});
  std::map<std::vector<ValueId>, Point*> by_values;
  for (Point& point : earlier) by_values[point.plan().values] = &point;
  for (PointPlan& plan : PlanPoints(graph, recipe_)) {
    if (const auto same = by_values.find(plan.values); same != by_values.end()) {
      points_.emplace_back(std::move(*same->second)).Rename(std::move(plan.name));
      continue;
    }
    const std::string where = fmt::format("point '{}'", plan.name);
    TARE_ASSIGN_OR_RETURN(Point point, At(where, Point::Create(std::move(plan), graph, registry_,
                                                               !team().is_solo())));
    points_.push_back(std::move(point));
  }

  observed_by_.assign(graph.values.size(), nullptr);
  for (Point& point : points_) {
    for (const ValueId id : point.plan().values) observed_by_[id] = &point;
  }
  for (const Node& node : graph.nodes) {
    if (RuleOf(node.op) == QuantRule::kSharedGrid) observed_by_[node.output] = nullptr;
  }
  executor_ = std::make_unique<sim::Executor>(std::move(graph), device());
  MarkChanged();
  return {};
}

Status Prepared::ContinueFrom(Graph calibrated) {
  TARE_RETURN_IF_ERROR(Take(std::move(calibrated)));
  for (Point& point : points_) point.ReadGrids(graph());
  return {};
}

bool Prepared::has_grids() const { return std::ranges::all_of(points_, &Point::has_grids); }

Status Prepared::WriteGrids(Graph& graph) {
  for (Point& point : points_) {
    if (!point.has_grids()) {
      return InvalidArgument(
          fmt::format("point '{}' has no range yet; calibrate the model with its observer on",
                      point.plan().name));
    }
    point.WriteGrids(graph);
  }
  return {};
}

Status Prepared::FetchScales(card::Readback& readback) {
  for (Point& point : points_) TARE_RETURN_IF_ERROR(point.FetchScales(readback));
  return {};
}

Status Prepared::Solve() {
  if (solved_) return {};
  card::Readback readback(device());
  TARE_RETURN_IF_ERROR(Solve(readback));
  return readback.Finish();
}

Status Prepared::Solve(card::Readback& readback) {
  TARE_RETURN_IF_ERROR(FetchScales(readback));
  const auto solve = [this](std::span<const at::Tensor> summary) -> Status {
    Graph& graph = executor_->EditGrids();
    TARE_RETURN_IF_ERROR(WriteGrids(graph));
    TARE_RETURN_IF_ERROR(FitToMasters(graph, summary));
    solved_ = true;
    return {};
  };
  return readback.Add(SummarizeMasters(graph(), executor_->parameters()), solve);
}

Result<Graph> Prepared::Unsolved() {
  card::Readback readback(device());
  TARE_RETURN_IF_ERROR(FetchScales(readback));
  TARE_RETURN_IF_ERROR(readback.Finish());
  Graph graph = executor_->parameters().Current();
  TARE_RETURN_IF_ERROR(WriteGrids(graph));
  return graph;
}

Result<Graph> Prepared::Calibrated() {
  TARE_RETURN_IF_ERROR(Solve());
  return executor_->parameters().Current();
}

Status Prepared::ObserveWeights(card::Readback& readback) {
  const at::NoGradGuard no_gradients;
  const sim::Parameters& parameters = executor_->parameters();
  for (const Node& node : graph().nodes) {
    if (!HasWeights(node.op)) continue;
    Point* point = observed_by_[node.inputs[Weighted::kWeights]];
    if (point == nullptr || !point->wants_values()) continue;
    // Weights that cannot change need only be seen once.
    if (point->has_grids() && !parameters.HasMutable(node)) continue;
    const auto complain = [&node](int64_t /*channel*/) {
      return InvalidModel(fmt::format(
          "node '{}' has weights that are not finite; check its batch norm's variance", node.name));
    };
    TARE_RETURN_IF_ERROR(point->Observe(parameters.Fold(node).weights, readback, complain));
  }
  return {};
}

Status Prepared::ObserveActivation(ValueId id, const at::Tensor& tensor,
                                   std::span<const int64_t> first_samples,
                                   card::Readback& readback) {
  const auto complain = [this, id,
                         firsts = std::vector(first_samples.begin(), first_samples.end())](
                            int64_t call) {
    return InvalidArgument(fmt::format(
        "sample {}: tensor '{}' holds a NaN or an infinity before it is quantized; check the data "
        "and its preprocessing",
        firsts.empty() ? fmt::format("{} of the batch", call) : fmt::to_string(firsts[call]),
        graph().values[id].name));
  };
  return observed_by_[id]->Observe(tensor, readback, complain);
}

void Prepared::ShareObservations() {
  // For each point, a length and then its part.
  std::vector<double> own;
  for (Point& point : points_) {
    const std::vector<double> part = point.TakePart();
    own.push_back(static_cast<double>(part.size()));
    own.insert(own.end(), part.begin(), part.end());
  }
  const std::vector<std::vector<double>> gathered = team().Gather(own);
  std::vector<std::span<const double>> unread(gathered.begin(), gathered.end());
  for (Point& point : points_) {
    std::vector<std::span<const double>> parts;
    for (std::span<const double>& rest : unread) {
      parts.push_back(rest.subspan(1, static_cast<size_t>(rest[0])));
      rest = rest.subspan(1 + parts.back().size());
    }
    point.AddParts(parts);
  }
}

Result<std::vector<at::Tensor>> Prepared::Run(std::span<const at::Tensor> inputs,
                                              std::span<const ValueId> fetches,
                                              const PassOptions& pass) {
  const bool rounds = pass.rounding != Rounding::kOff && has_grids();
  if (rounds) TARE_RETURN_IF_ERROR(Solve());
  for (const Point& point : points_) {
    for (const ValueId id : point.plan().values) {
      executor_->SetQuantizer(id,
                              rounds && (pass.rounding == Rounding::kAll || point.quantizer_on()));
      executor_->SetLearner(id, point.learner());
    }
  }
  const sim::Executor::Feeds feeds = ToFeeds(graph(), inputs);
  if (inputs.empty()) fetches = {};
  if (pass.observing == Observing::kNothing) {
    return executor_->RunWith(feeds, fetches, {.watcher = pass.watcher, .readback = pass.readback});
  }

  const auto is_observed = [&](ValueId id) {
    const Point* point = observed_by_[id];
    if (point == nullptr || !point->wants_values()) return false;
    return pass.observing == Observing::kAll ||
           std::ranges::find_first_of(point->plan().values, fetches) != point->plan().values.end();
  };
  card::Readback own(device());
  card::Readback& readback = pass.readback != nullptr ? *pass.readback : own;
  const auto watcher = [&](ValueId id, const at::Tensor& tensor) {
    if (is_observed(id))
      TARE_RETURN_IF_ERROR(ObserveActivation(id, tensor, pass.first_samples, readback));
    return pass.watcher ? pass.watcher(id, tensor) : Status();
  };
  MarkChanged();
  if (pass.observing == Observing::kAll) TARE_RETURN_IF_ERROR(ObserveWeights(readback));
  const auto filter = [&](ValueId id) { return pass.watcher || is_observed(id); };
  TARE_ASSIGN_OR_RETURN(
      std::vector<at::Tensor> results,
      executor_->RunWith(feeds, fetches,
                         {.watcher = watcher, .filter = filter, .readback = &readback}));
  if (!team().is_solo()) {
    TARE_RETURN_IF_ERROR(readback.Add({}, [this](std::span<const at::Tensor> /*none*/) {
      ShareObservations();
      return Status();
    }));
  }
  TARE_RETURN_IF_ERROR(own.Finish());
  return results;
}

}  // namespace tare
