#ifndef TARE_CALIB_SIM_EXECUTOR_H_
#define TARE_CALIB_SIM_EXECUTOR_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "calib/sim/ops/ops.h"
#include "calib/sim/parameters.h"
#include "models/graph/graph.h"

namespace tare::sim {

// Runs a graph on LibTorch: the float engine, the exact simulator and the
// forward pass of training in one.
//
// Each value with a grid or channel scales has a quantizer, which starts on. A
// node whose quantizers are all on gives the device's bytes. Any other computes
// in float, on the dequantized values of those that are on. Gradients pass
// straight through each quantizer, except where it saturates.
//
// Tensors are float32, with a leading sample axis (see ops/ops.h).
class Executor {
 public:
  using Feeds = std::map<ValueId, at::Tensor>;
  // Sees each value that is fed or computed. An error ends the run.
  using Watcher = std::function<Status(ValueId, const at::Tensor&)>;

  explicit Executor(Graph graph);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  const Graph& graph() const { return graph_; }
  Parameters& parameters() { return parameters_; }

  // For a calibrated graph only: a frozen one has no float weights to go back to.
  void SetQuantizer(ValueId value, bool on);

  // Computes `fetches`, from the nodes between them and `feeds`. Any value may
  // be fed or fetched.
  Result<std::vector<at::Tensor>> Run(const Feeds& feeds, std::span<const ValueId> fetches,
                                      const Watcher& watcher = {});

 private:
  // A value during a run. With its quantizer on it has codes, and the real
  // numbers only once they are asked for or carry a gradient.
  struct Signal {
    at::Tensor real;
    at::Tensor codes;
  };

  // What a node derives from its constants, kept unless they are being trained.
  struct Derived {
    ExactKernel exact;
    std::optional<Folded> folded;
  };

  Signal Quantized(ValueId value, const at::Tensor& real) const;
  const at::Tensor& Real(ValueId value, Signal& signal) const;
  bool IsExact(const Node& node) const;
  const ExactKernel& KernelOf(size_t index);
  Folded FloatWeights(size_t index);
  Result<Signal> RunNode(size_t index, std::vector<Signal>& signals, DimSizes& sizes);

  Graph graph_;
  Parameters parameters_;
  std::vector<bool> quantizer_on_;
  std::vector<Derived> derived_;
};

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_EXECUTOR_H_
