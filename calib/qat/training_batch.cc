#include "calib/qat/training_batch.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "calib/sim/gpu/transfer.h"
#include "calib/sim/samples.h"
#include "models/graph/roles.h"

namespace tare::qat {
namespace {

int64_t CallsInAPart(const Prepared& model, const TrainingBatch& batch) {
  // With what autograd keeps of it.
  constexpr int64_t kBytesPerActivation = 12;
  constexpr int64_t kMostWithAttention = int64_t{1} << 27;
  const Graph& graph = model.graph();
  if (const std::optional<int64_t> samples = model.recipe().training.micro_batch_size) {
    return *samples / (batch.calls[0].dim() > 1 ? batch.calls[0].size(1) : 1);
  }
  const int64_t activations =
      CountActivations(graph, WithDerivedSizes(graph, SizesOf(graph, batch))) + 1;
  // The other half is for the data and the weights. A power of two seldom changes with the
  // machine's load, and the last bits of the gradients depend on it.
  const auto fitting = static_cast<int64_t>(std::bit_floor(
      static_cast<uint64_t>(model.memory() / 2 / kBytesPerActivation / activations)));
  return HasAttention(graph) ? std::min(fitting, kMostWithAttention / activations) : fitting;
}

}  // namespace

DimSizes SizesOf(const Graph& graph, const TrainingBatch& batch) {
  DimSizes sizes;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    Bind(graph.values[graph.inputs[i].value].shape, batch.calls[i].sizes().slice(1).vec(), sizes);
  }
  return sizes;
}

Result<TrainingBatch> ReadBatch(const Prepared& model, Batches& batches, int64_t epoch,
                                int64_t index) {
  TrainingBatch batch;
  TARE_ASSIGN_OR_RETURN(batch.given, batches.Get(epoch, index));
  if (batch.given.inputs.empty() && !model.workers().is_leader()) return batch;
  TARE_ASSIGN_OR_RETURN(
      batch.calls, At(fmt::format("batch {}", index), ToCalls(model.graph(), batch.given.inputs)));
  if (const int64_t steps = batch.given.steps; steps < 1 || batch.call_count() % steps != 0) {
    return InvalidArgument(fmt::format("batch {}: its {} inputs are no whole clips of {} steps",
                                       index, batch.call_count(), steps));
  }
  std::vector<at::Tensor> checked = batch.calls;
  if (!AllFinite(checked)) {
    const std::vector<bool> masks = FindMasks(model.graph());
    for (size_t i = 0; i < checked.size(); ++i) {
      if (masks[model.graph().inputs[i].value]) checked[i] = checked[i].clamp_min(0);
    }
  }
  // A quantizer would hide it.
  if (!AllFinite(checked)) {
    return InvalidArgument(
        fmt::format("batch {}: an input holds a NaN or an infinity; check the data", index));
  }
  batch.calls = gpu::Upload(batch.calls, model.device());
  return batch;
}

std::vector<TrainingBatch> SplitBatch(const Prepared& model, TrainingBatch batch) {
  const int64_t calls = batch.call_count();
  const int64_t steps = batch.given.steps;
  const int64_t most =
      calls == 0 ? 1 : std::max<int64_t>(CallsInAPart(model, batch) / steps, 1) * steps;
  if (calls <= most) return {std::move(batch)};
  std::vector<TrainingBatch> parts;
  for (int64_t first = 0; first < calls; first += most) {
    // Axis 0 counts calls, or their samples. What does not fit is left for the loss to refuse.
    const auto cut = [&](at::Tensor& tensor) {
      if (!tensor.defined() || tensor.dim() == 0 || tensor.size(0) % calls != 0) return;
      const int64_t each = tensor.size(0) / calls;
      tensor = tensor.slice(0, first * each, (first + most) * each);
    };
    TrainingBatch& part = parts.emplace_back(batch);
    for (auto* tensors : {&part.calls, &part.given.inputs, &part.given.targets}) {
      std::ranges::for_each(*tensors, cut);
    }
    cut(part.given.labels);
  }
  return parts;
}

bool AllFinite(const std::vector<at::Tensor>& tensors) {
  return std::ranges::all_of(tensors, [](const at::Tensor& tensor) {
    if (!tensor.defined() || tensor.numel() == 0) return true;
    // One pass, where isfinite takes four.
    const auto [low, high] = tensor.aminmax();
    return std::isfinite(low.item<double>()) && std::isfinite(high.item<double>());
  });
}

}  // namespace tare::qat
