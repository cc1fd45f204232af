#include "calib/ptq/refine/activation_cache.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <numeric>

#include "calib/data/training/random.h"
#include "calib/ptq/refine/shifted_copies.h"
#include "calib/sim/feeds.h"
#include "calib/sim/gpu/transfer.h"

namespace tare::refine {
namespace {

std::vector<int64_t> Shuffled(size_t count, std::mt19937_64& random) {
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  feed::Shuffle(order, std::mt19937_64(random()));
  return order;
}

at::Tensor Stacked(const auto& calls, std::span<const int64_t> indices, auto side, ValueId id) {
  std::vector<at::Tensor> tensors;
  for (const int64_t index : indices) tensors.push_back((calls[index].*side).at(id));
  return at::stack(tensors);
}

}  // namespace

int64_t ActivationCache::BytesPerCall(std::span<const Block> blocks, const CallCost& cost) {
  const auto elements = [&](std::span<const ValueId> values) {
    int64_t sum = 0;
    for (const ValueId id : values) sum += cost.elements[id];
    return sum;
  };
  int64_t most = 1;
  for (const Block& block : blocks) {
    // Each call gives up its inputs as it gets its second set of outputs.
    const int64_t inputs = elements(block.inputs);
    const int64_t outputs = elements(block.outputs);
    most = std::max(most, 2 * elements(block.passing) + outputs + std::max(2 * inputs, outputs));
  }
  return most * int64_t{sizeof(float)};
}

Result<ActivationCache> ActivationCache::Read(const Setting& setting, int64_t calls,
                                              int64_t batch_size) {
  ActivationCache cache(batch_size, setting.device);
  TARE_RETURN_IF_ERROR(
      setting.data.ForEach(setting.samples.AtMost(calls), "reading", [&](const Batch& batch) {
        return At(setting.data.where(), cache.Add(setting.reference, ToTensors(batch.inputs)));
      }));
  return cache;
}

Status ActivationCache::Add(const Graph& graph, std::span<const at::Tensor> inputs) {
  DimSizes sizes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::vector<int64_t> call = inputs[i].sizes().slice(1).vec();
    if (Bind(graph.values[graph.inputs[i].value].shape, call, sizes)) continue;
    return InvalidArgument("input '" + graph.inputs[i].name + "' does not fit the other inputs");
  }
  auto group = std::ranges::find(groups_, sizes, &Group::sizes);
  if (group == groups_.end()) group = groups_.insert(group, {sizes});
  for (int64_t index = 0; index < inputs[0].size(0); ++index) {
    Call& call = group->calls.emplace_back();
    for (size_t i = 0; i < inputs.size(); ++i) {
      call.in_float[graph.inputs[i].value] = inputs[i][index].clone();
    }
    call.simulated = call.in_float;
  }
  return {};
}

void ActivationCache::AddShiftedCopies(const Graph& graph, int64_t most_calls,
                                       std::mt19937_64& random) {
  constexpr int64_t kMostCopies = 9;
  int64_t originals = 0;
  for (const Group& group : groups_) originals += std::ssize(group.calls);
  const ValueId input = graph.inputs[0].value;
  for (auto& [sizes, calls] : groups_) {
    const int64_t own = std::ssize(calls);
    const int64_t copies = own * std::min(most_calls / originals - 1, kMostCopies);
    for (int64_t i = 0; i < copies; ++i) {
      const std::optional<at::Tensor> copy =
          ShiftedCopy(graph, calls[i % own].in_float.at(input), random);
      if (!copy) break;
      calls.push_back({{{input, *copy}}, {{input, *copy}}});
    }
  }
}

Status ActivationCache::Extend(std::map<ValueId, at::Tensor> Call::* side,
                               sim::Executor& executor) {
  const at::NoGradGuard no_gradients;
  const auto is_output = [&](ValueId id) { return std::ranges::count(block_->outputs, id) > 0; };
  const auto is_done = [&](const auto& entry) {
    return !is_output(entry.first) && std::ranges::count(block_->passing, entry.first) == 0;
  };
  for (auto& [sizes, calls] : groups_) {
    for (int64_t first = 0; first < std::ssize(calls); first += batch_size_) {
      std::vector<int64_t> indices(std::min(batch_size_, std::ssize(calls) - first));
      std::iota(indices.begin(), indices.end(), first);
      sim::Executor::Feeds feeds;
      for (const ValueId id : block_->inputs) feeds[id] = Stacked(calls, indices, side, id);
      const auto keep = [&](ValueId id, const at::Tensor& unrounded) {
        const at::Tensor on_host = unrounded.cpu();
        // A block that reads only constants gives one result for all.
        for (const int64_t i : indices) {
          (calls[i].*side)[id] = on_host[(i - first) % on_host.size(0)].clone();
        }
        return Status();
      };
      TARE_RETURN_IF_ERROR(
          executor.RunWith(feeds, block_->outputs, {keep, is_output, {}, &sizes}).status());
      if (side != &Call::simulated) continue;
      for (const int64_t i : indices) {
        std::erase_if(calls[i].in_float, is_done);
        std::erase_if(calls[i].simulated, is_done);
      }
    }
  }
  return {};
}

Status ActivationCache::Enter(const Block& block, sim::Executor& in_float) {
  block_ = &block;
  return Extend(&Call::in_float, in_float);
}

Status ActivationCache::Leave(const Graph& calibrated) {
  sim::Executor exact(calibrated, device_);
  return Extend(&Call::simulated, exact);
}

ActivationCache::Drawn ActivationCache::Draw(std::mt19937_64& random) {
  if (upcoming_.empty()) {
    decltype(upcoming_) batches;
    for (size_t group = 0; group < groups_.size(); ++group) {
      const std::vector<int64_t> order = Shuffled(groups_[group].calls.size(), random);
      // All are full, if they can be: the few calls that are left over have their turn next time.
      const int64_t size = std::min(batch_size_, std::ssize(order));
      for (auto first = order.begin(); order.end() - first >= size; first += size) {
        batches.emplace_back(group, std::vector(first, first + size));
      }
    }
    for (const int64_t i : Shuffled(batches.size(), random)) upcoming_.push_back(batches[i]);
  }
  const auto [group, indices] = std::move(upcoming_.back());
  upcoming_.pop_back();
  const auto stacked = [&](auto side, ValueId id) {
    return gpu::Upload(Stacked(groups_[group].calls, indices, side, id), device_);
  };
  Drawn batch{groups_[group].sizes};
  for (const ValueId id : block_->inputs) batch.inputs[id] = stacked(&Call::simulated, id);
  for (const ValueId id : block_->outputs) batch.wanted.push_back(stacked(&Call::in_float, id));
  return batch;
}

}  // namespace tare::refine
