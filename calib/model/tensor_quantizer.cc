#include "calib/model/tensor_quantizer.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <utility>

#include "calib/sim/tensors.h"
#include "models/graph/sentinel.h"
#include "models/quant/precision.h"
#include "models/quant/weight_blocks.h"

namespace tare {
namespace {

Range RequiredRange(const Graph& graph, std::span<const ValueId> values) {
  Range range;
  for (const ValueId id : values) {
    if (!graph.values[id].constant) continue;
    for (const float x : graph.values[id].elements<float>()) range.Include(x);
  }
  for (const Node& node : graph.nodes) {
    const auto* pad = As<Pad>(node.op);
    if (pad != nullptr && !IsSentinel(pad->value) && std::ranges::count(values, node.output) > 0) {
      range.Include(pad->value);
    }
  }
  return range;
}

// Of the values that share a grid, the one with the widest. None if the recipe asks for another
// kind.
std::vector<AffineParams> SourceGrids(const Graph& graph, const QuantizerPlan& plan, size_t count) {
  std::vector<AffineParams> widest;
  if (plan.format.max != 127 || plan.format.kind == GridKind::kPowerOfTwo) return widest;
  for (const ValueId id : plan.values) {
    const std::vector<AffineParams>& grids = graph.values[id].source_grids;
    if (grids.size() != count || grids[0].max != 127) continue;
    if (widest.empty() || grids[0].scale > widest[0].scale) widest = grids;
  }
  for (AffineParams& grid : widest) grid.min = plan.format.min;
  return widest;
}

bool Covers(const AffineParams& grid, const Range& range) {
  const float slack = grid.scale / 4;
  return range.min >= Dequantize(grid.min, grid) - slack &&
         range.max <= Dequantize(grid.max, grid) + slack;
}

float LearnedScale(float start, double log_factor, GridKind kind) {
  // Products of two scales stay normal floats.
  constexpr double kLimit = 0x1p40;
  const double factor = kind == GridKind::kPowerOfTwo
                            ? std::exp2(std::ceil(log_factor / std::numbers::ln2))
                            : std::exp(log_factor);
  return static_cast<float>(std::clamp(start * factor, std::min<double>(start, 1 / kLimit),
                                       std::max<double>(start, kLimit)));
}

}  // namespace

Result<TensorQuantizer> TensorQuantizer::Create(QuantizerPlan plan, const Graph& graph,
                                                const Registry& registry, bool in_parts) {
  TensorQuantizer quantizer(std::move(plan));
  const QuantizerPlan& own = quantizer.plan_;
  const size_t count = own.per_channel ? graph.values[own.values[0]].channel_grids.size() : 1;
  const auto make_observer = [&] {
    return own.observer == kNone ? registry.MakeObserver("minmax")
                                 : registry.MakeObserver(own.observer, own.observer_settings);
  };
  for (size_t i = 0; i < count; ++i) {
    TARE_ASSIGN_OR_RETURN(quantizer.observers_.emplace_back(), make_observer());
  }
  if (in_parts && own.target == Target::kActivations) {
    TARE_ASSIGN_OR_RETURN(std::unique_ptr<Observer> fresh, make_observer());
    quantizer.part_.emplace(std::move(fresh));
  }
  if (own.method != kNone) {
    TARE_ASSIGN_OR_RETURN(
        quantizer.method_,
        registry.MakeQuantizer(own.target, own.method, own.format, own.method_settings));
  }
  quantizer.source_grids_ = SourceGrids(graph, own, count);
  quantizer.block_size_ = graph.values[own.values[0]].block_size;
  if (own.target == Target::kActivations) {
    quantizer.required_ = RequiredRange(graph, own.values);
    quantizer.needs_no_data_ = std::ranges::all_of(
        own.values, [&](ValueId id) { return graph.values[id].constant != nullptr; });
  }
  return quantizer;
}

bool TensorQuantizer::wants_values() const {
  if (learned_ || blocks_) return false;
  return plan_.observer == kNone ? grids_.empty() : observer_on_;
}

Status TensorQuantizer::Observe(const at::Tensor& values, gpu::Readback& readback,
                                std::function<Status(int64_t)> complain) {
  const auto show = [this, complain = std::move(complain)](std::span<const at::Tensor> summary) {
    const Observation observation(summary, observers_.size());
    if (const std::optional<int64_t> index = observation.FirstNotFinite()) return complain(*index);
    if (block_size_ > 0) {
      ChooseBlocksFor(summary[1]);
      return Status();
    }
    if (part_) {
      part_->Observe(observation);
      return Status();
    }
    for (size_t i = 0; i < observers_.size(); ++i) observation.ShowTo(*observers_[i], i);
    observed_ = true;
    return Status();
  };
  std::vector<at::Tensor> summary =
      Observation::Summarize(values, *observers_[0], observers_.size());
  if (block_size_ > 0) summary = {summary[0], values.detach().contiguous()};
  return readback.Add(std::move(summary), show);
}

void TensorQuantizer::ChooseBlocksFor(const at::Tensor& weights) {
  ChosenBlocks chosen =
      ChooseBlocks(sim::SpanOf<float>(weights), std::vector<float>(weights.size(1), 1), block_size_,
                   BitsOf(AffineParams{.min = plan_.format.min, .max = plan_.format.max}));
  grids_ = std::move(chosen.row_grids);
  blocks_ = std::make_shared<const std::vector<uint8_t>>(std::move(chosen.blocks));
}

Status TensorQuantizer::FetchScales(gpu::Readback& readback) {
  if (!log_scale_.defined()) return {};
  return readback.Add({log_scale_}, [this](std::span<const at::Tensor> fetched) {
    log_factors_ = sim::ToVector<float>(fetched[0]);
    return Status();
  });
}

void TensorQuantizer::AskObservers() {
  if (!observed_ && !grids_.empty()) return;
  grids_.clear();
  for (const auto& observer : observers_) {
    Range range = required_;
    if (observed_) {
      const Range chosen = observer->Choose(plan_.format);
      for (const double end : {chosen.min, chosen.max})
        range.Include(
            static_cast<float>(std::clamp<double>(end * plan_.headroom, -FLT_MAX, FLT_MAX)));
    }
    const AffineParams* source = source_grids_.empty() ? nullptr : &source_grids_[grids_.size()];
    const bool keeps =
        source != nullptr && (plan_.target == Target::kActivations || Covers(*source, range));
    grids_.push_back(keeps ? *source : GridFor(range, plan_.format));
  }
  observed_ = false;
}

std::vector<AffineParams> TensorQuantizer::Grids() {
  AskObservers();
  std::vector<AffineParams> grids = grids_;
  for (size_t i = 0; i < log_factors_.size(); ++i) {
    grids[i].scale = LearnedScale(grids[i].scale, log_factors_[i], plan_.format.kind);
  }
  return grids;
}

void TensorQuantizer::ReadGrids(const Graph& graph) {
  const bool is_new = grids_.empty();
  const Value& value = graph.values[plan_.values[0]];
  blocks_ = value.blocks;
  if (value.grid) {
    grids_ = {*value.grid};
  } else if (plan_.per_channel) {
    grids_ = value.channel_grids;
  } else {
    // The solver may have widened single channels, and will again.
    grids_ = {std::ranges::min(value.channel_grids, {}, &AffineParams::scale)};
  }
  // An observer that has seen nothing must not shrink the grid to its first batch.
  for (size_t i = 0; is_new && i < grids_.size(); ++i) {
    const AffineParams& grid = grids_[i];
    const std::array ends{Dequantize(grid.min, grid), Dequantize(grid.max, grid)};
    observers_[i]->Observe(ends, {ends[0], ends[1]});
  }
  log_scale_.reset();
  log_factors_.clear();
  observed_ = false;
}

void TensorQuantizer::WriteGrids(Graph& graph) {
  const std::vector<AffineParams> grids = Grids();
  for (const ValueId id : plan_.values) {
    Value& value = graph.values[id];
    if (value.grid) value.grid = grids[0];
    value.blocks = blocks_;
    for (size_t c = 0; c < value.channel_grids.size(); ++c) {
      value.channel_grids[c] = grids[c % grids.size()];
    }
  }
}

at::Tensor TensorQuantizer::StartLearning(at::Device device) {
  if (!quantizer_on() || !method_->LearnsScale()) return {};
  grids_ = Grids();
  // Halfway between the two values at which a power of two would jump.
  const double start = plan_.format.kind == GridKind::kPowerOfTwo ? -std::numbers::ln2 / 2 : 0;
  log_factors_.assign(grids_.size(), static_cast<float>(start));
  log_scale_ = gpu::Upload(sim::ToTensor(log_factors_), device).set_requires_grad(true);
  learned_ = true;
  return log_scale_;
}

std::vector<double> TensorQuantizer::Save(bool with_observers) {
  AskObservers();
  std::vector<double> state;
  for (const AffineParams& grid : grids_) {
    state.insert(state.end(), {grid.scale, static_cast<double>(grid.zero_point)});
  }
  if (!with_observers || !wants_values()) return state;
  for (const auto& observer : observers_) {
    const std::vector<double> seen = observer->Save();
    state.push_back(static_cast<double>(seen.size()));
    state.insert(state.end(), seen.begin(), seen.end());
  }
  return state;
}

bool TensorQuantizer::Restore(std::span<const double> state) {
  AskObservers();
  if (state.size() < 2 * grids_.size()) return false;
  for (AffineParams& grid : grids_) {
    if (!(state[0] > 0 && state[1] >= grid.min && state[1] <= grid.max)) return false;
    grid.scale = static_cast<float>(state[0]);
    grid.zero_point = static_cast<int32_t>(state[1]);
    state = state.subspan(2);
  }
  if (state.empty()) return true;
  for (const auto& observer : observers_) {
    if (state.empty() || !(state[0] >= 0 && state[0] < static_cast<double>(state.size()))) {
      return false;
    }
    const auto size = static_cast<size_t>(state[0]);
    if (!observer->Restore(state.subspan(1, size))) return false;
    state = state.subspan(1 + size);
  }
  return state.empty();
}

}  // namespace tare
