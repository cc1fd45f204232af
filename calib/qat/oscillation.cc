#include "calib/qat/oscillation.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "models/quant/precision.h"

namespace tare::qat {
namespace {

// The limit reaches 0 at this share of all steps. The rest of the model then has the
// remaining steps to settle around the fixed weights.
constexpr double kLastFreeze = 0.9;

// In a shorter run most turns are still progress, and fixing weights does harm.
constexpr int64_t kFewestSteps = 300;

struct Criterion {
  float limit;
  // Of the newest step, in the running means.
  float weight;
};

Criterion CriterionAt(double first_limit, int64_t step, int64_t total_steps) {
  const auto total = static_cast<double>(total_steps);
  // The means span a hundred steps, or less of a short run.
  const double span = std::min(total / 15, 100.0);
  const double left = std::max(1 - static_cast<double>(step) / (kLastFreeze * total), 0.0);
  return {static_cast<float>(first_limit * left), static_cast<float>(1 / span)};
}

// The fields of one weight's track.
enum Field : uint8_t { kCode, kMeanCode, kLastMove, kTurnRate, kIsFrozen, kStarted, kFields };

// Returns whether the weight is frozen, which is then at track[kCode].
bool Follow(std::span<float> track, float code, const Criterion& criterion) {
  if (track[kIsFrozen] != 0) return true;
  if (track[kStarted] == 0) track[kCode] = track[kMeanCode] = code;
  track[kStarted] = 1;
  const float move = code - track[kCode];
  const float turned = move * track[kLastMove] < 0 ? 1 : 0;
  if (move != 0) track[kLastMove] = move;
  track[kCode] = code;
  track[kMeanCode] += criterion.weight * (code - track[kMeanCode]);
  track[kTurnRate] += criterion.weight * (turned - track[kTurnRate]);
  if (track[kTurnRate] <= criterion.limit) return false;
  track[kCode] = std::nearbyint(track[kMeanCode]);
  track[kIsFrozen] = 1;
  return true;
}

}  // namespace

OscillationFreezer::OscillationFreezer(Prepared& model) : model_(&model) {
  if (model.recipe().training.oscillation_limit >= 1) return;
  const Graph& graph = model.graph();
  std::set<ValueId> narrow;
  for (const Point& point : model.points()) {
    const ValueId id = point.plan().values[0];
    if (point.quantizer_on() && BitsOf(*AnyGridOf(graph.values[id])) < kDeviceBits)
      narrow.insert(id);
  }
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (RuleOf(graph.nodes[i].op) != QuantRule::kWeighted) continue;
    const ValueId weights = graph.nodes[i].inputs[Weighted::kWeights];
    if (!narrow.contains(weights)) continue;
    tracks_[i] = at::zeros({ElementCount(graph.values[weights].shape).factor(), kFields});
  }
}

Status OscillationFreezer::Update(int64_t step, int64_t total_steps) {
  if (tracks_.empty() || total_steps < kFewestSteps) return {};
  const at::NoGradGuard no_gradients;
  TARE_RETURN_IF_ERROR(model_->Solve());
  const Criterion criterion =
      CriterionAt(model_->recipe().training.oscillation_limit, step, total_steps);
  const Graph& graph = model_->graph();
  const sim::Parameters& parameters = model_->executor().parameters();
  for (const auto& [index, tensor] : tracks_) {
    const Node& node = graph.nodes[index];
    const ValueId id = node.inputs[Weighted::kWeights];
    const std::vector<AffineParams>& grids = graph.values[id].channel_grids;
    const std::vector<float> gains = sim::ToVector<float>(parameters.Gain(node));
    const auto masters = sim::MutableSpanOf<float>(parameters.Master(id));
    const auto tracks = sim::MutableSpanOf<float>(tensor);
    const size_t depth = masters.size() / grids.size();
    for (size_t c = 0; c < grids.size(); ++c) {
      if (gains[c] == 0) continue;
      for (size_t i = c * depth; i < (c + 1) * depth; ++i) {
        const std::span<float> track = tracks.subspan(i * kFields, kFields);
        if (Follow(track, static_cast<float>(Quantize(masters[i] * gains[c], grids[c])),
                   criterion)) {
          masters[i] = Dequantize(static_cast<int32_t>(track[kCode]), grids[c]) / gains[c];
        }
      }
    }
  }
  model_->MarkChanged();
  return {};
}

void OscillationFreezer::Expose(State& state) const {
  for (const auto& [index, tensor] : tracks_) state[fmt::format("oscillation/{}", index)] = tensor;
}

}  // namespace tare::qat
