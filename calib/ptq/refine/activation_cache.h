#ifndef TARE_CALIB_PTQ_REFINE_ACTIVATION_CACHE_H_
#define TARE_CALIB_PTQ_REFINE_ACTIVATION_CACHE_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <map>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "calib/ptq/call_cost.h"
#include "calib/ptq/refine/blocks.h"
#include "calib/ptq/refine/setting.h"
#include "calib/sim/executor.h"

namespace tare::refine {

// The tensors between two blocks, for many calls: as the float model has them, and as the exact
// simulator has them before it rounds them. It moves through the model a block at a time.
class ActivationCache {
 public:
  struct Drawn {
    DimSizes sizes;
    // The simulator's.
    sim::Executor::Feeds inputs;
    // The float model's, in the order of the block's outputs.
    std::vector<at::Tensor> wanted;
  };

  // The most that it holds for one call, on its way through these blocks.
  static int64_t BytesPerCall(std::span<const Block> blocks, const CallCost& cost);

  // Starts before the first block, with at most that many calls.
  static Result<ActivationCache> Read(const Setting& setting, int64_t calls, int64_t batch_size);

  // Grows to at most that many calls, by up to nine shifted copies of each. Call it before Enter.
  void AddShiftedCopies(const Graph& graph, int64_t most_calls, std::mt19937_64& random);

  // Works out what the block should give. It must outlive Leave.
  Status Enter(const Block& block, sim::Executor& in_float);
  // The next calls of a shuffled order.
  Drawn Draw(std::mt19937_64& random);
  // Moves on, with what the block gives in this graph.
  Status Leave(const Graph& calibrated);

 private:
  struct Call {
    std::map<ValueId, at::Tensor> in_float;
    std::map<ValueId, at::Tensor> simulated;
  };

  // Calls of one shape.
  struct Group {
    DimSizes sizes;
    std::vector<Call> calls;
  };

  ActivationCache(int64_t batch_size, at::Device device)
      : batch_size_(batch_size), device_(device) {}

  Status Add(const Graph& graph, std::span<const at::Tensor> inputs);
  // Adds the block's outputs to one side of each call.
  Status Extend(std::map<ValueId, at::Tensor> Call::* side, sim::Executor& executor);

  int64_t batch_size_;
  at::Device device_;
  const Block* block_ = nullptr;
  std::vector<Group> groups_;
  // What is left of the order: a group, and some of its calls.
  std::vector<std::pair<size_t, std::vector<int64_t>>> upcoming_;
};

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_ACTIVATION_CACHE_H_
