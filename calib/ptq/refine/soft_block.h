#ifndef TARE_CALIB_PTQ_REFINE_SOFT_BLOCK_H_
#define TARE_CALIB_PTQ_REFINE_SOFT_BLOCK_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <memory>
#include <random>
#include <set>
#include <span>
#include <vector>

#include "calib/ptq/refine/activation_cache.h"
#include "calib/ptq/refine/soft_weights.h"

namespace tare::refine {

// A block in float, with soft weights and with learned scales for its narrow activations.
class SoftBlock {
 public:
  // `plans` are the graph's quantizers. All must outlive it.
  SoftBlock(const Graph& graph, const Block& block, std::span<const QuantizerPlan> plans,
            const Setting& setting);

  // Reads the size of each layer's result from a batch. Returns what there is to learn. The
  // quantizers whose first value is in `settled` keep their scale, and it gains those that this
  // block learns.
  Result<std::vector<Trainable>> Start(ActivationCache::Drawn batch, std::set<ValueId>& settled);

  // The squared error of the outputs over their variance, with gradients. Each value of a narrow
  // activation stays unrounded with the recipe's activation_drop as its probability.
  Result<at::Tensor> Loss(ActivationCache::Drawn batch, std::mt19937_64& random,
                          gpu::Readback& readback);

  // Call these two after each step.
  Status FetchScales(gpu::Readback& readback);
  void Harden(int64_t steps_done, int64_t total_steps);

  // Once the weights are codes.
  void WriteTo(Graph& graph) const;

 private:
  struct Scale {
    const QuantizerPlan* plan;
    // Undefined if the scale stays.
    at::Tensor log_factor;
    // Its exponential, on the host.
    float factor = 1;
  };

  at::Tensor Rounded(ValueId id, const at::Tensor& real) const;
  at::Tensor Mixed(const at::Tensor& real, const at::Tensor& rounded, std::mt19937_64& random);

  const Graph& graph_;
  const Block& block_;
  std::span<const QuantizerPlan> plans_;
  const Setting& setting_;
  sim::Executor executor_;
  std::unique_ptr<Quantizer> quantizer_;
  // By the index of their node.
  std::map<size_t, SoftWeights> weights_;
  // For each narrow activation that the block reads.
  std::map<ValueId, Scale> scales_;
  // For each output; 0 for one that is not compared.
  std::vector<double> variances_;
  // Ones and zeros at random, of which each mask is a stretch.
  at::Tensor coins_;
};

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_SOFT_BLOCK_H_
