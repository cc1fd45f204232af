#ifndef TARE_CALIB_SIM_PARAMETERS_H_
#define TARE_CALIB_SIM_PARAMETERS_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "calib/sim/rounding.h"
#include "calib/sim/tensors.h"  // IWYU pragma: export
#include "models/graph/graph.h"

namespace tare::sim {

// An operator's float weights and bias, with its batch norm folded in. An embedding has no bias.
struct Folded {
  at::Tensor weights;
  at::Tensor bias;
};

// A graph's constants as tensors: the masters, and what is derived from them.
class Parameters {
 public:
  // The graph must outlive this.
  explicit Parameters(const Graph& graph, at::Device device = at::kCPU)
      : graph_(graph), device_(device) {}

  // Where all of its tensors are.
  at::Device device() const { return device_; }

  // On the CPU it shares the graph's memory, until it is made mutable.
  at::Tensor Master(ValueId constant) const;
  // Gives a float constant a copy of its own, which may be changed and take gradients.
  at::Tensor MakeMutable(ValueId constant);
  // The same with a tensor of the caller's, which may be the result of a computation.
  void SetMaster(ValueId constant, at::Tensor master) { mutable_[constant] = std::move(master); }
  bool HasMutable(const Node& node) const;

  // As PackGrids gives them. Those of all weights go to a GPU in one copy.
  at::Tensor ChannelGrids(ValueId weights) const;
  // The same of RoundingGridsOf.
  at::Tensor RoundingGrids(ValueId weights) const;
  // Call this when a grid has changed.
  void ForgetGrids() { channel_grids_.clear(); }

  // For each output channel, what its batch norm multiplies it by; or 1.
  at::Tensor Gain(const Node& node) const;
  // The same for each of its RoundingGrids.
  at::Tensor GainOfEach(const Node& node, const at::Tensor& grids) const;
  Folded Fold(const Node& node) const;
  // Weights in blocks, rounded and in steps of their rows' scales. `rows` are floats or codes: all
  // of them, or those that `chosen` names, as are the learner's scales.
  at::Tensor CenterBlocks(ValueId weights, const at::Tensor& rows, Learner learner = {},
                          const at::Tensor& chosen = {}) const;
  // The real numbers that the codes of a node's folded weights stand for.
  at::Tensor OnGrid(const Node& node, const at::Tensor& folded, const Learner& learner = {}) const;

  // An integer node's constants, apart from its activations: weights and bias, or
  // a table. A frozen graph has them; for a calibrated one they are worked out.
  std::vector<Elements> IntegerConstants(const Node& node) const;

  // The graph, with the masters as they are now.
  Graph Current() const;

 private:
  // Each has a row for each row of the weights, and an entry for each block.
  struct Blocks {
    at::Tensor multipliers;
    at::Tensor grids;
  };

  Blocks BlocksOf(ValueId weights, const at::Tensor& chosen) const;
  at::Tensor Deviation(const Node& node) const;

  const Graph& graph_;
  at::Device device_;
  std::map<ValueId, at::Tensor> mutable_;
  // Made when first asked for. Deviations and gains are by the output of their node.
  mutable std::map<ValueId, at::Tensor> constant_;
  mutable std::map<ValueId, at::Tensor> deviations_;
  mutable std::map<ValueId, at::Tensor> unit_gains_;
  mutable std::map<ValueId, at::Tensor> channel_grids_;
  // With the bytes that they are a copy of.
  mutable std::map<ValueId, std::pair<std::shared_ptr<const std::vector<uint8_t>>, at::Tensor>>
      block_bytes_;
};

// The real numbers that weights stand for once they are rounded. They may be codes already.
at::Tensor OnGrids(const at::Tensor& weights, const at::Tensor& channel_grids,
                   const Learner& learner);

// Multiplies each output channel of weights by its factor.
at::Tensor ScaleChannels(const at::Tensor& weights, const at::Tensor& factors);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_PARAMETERS_H_
