#ifndef TARE_CALIB_SIM_EXECUTOR_H_
#define TARE_CALIB_SIM_EXECUTOR_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "calib/sim/gpu/transfer.h"
#include "calib/sim/layer.h"       // IWYU pragma: export
#include "calib/sim/parameters.h"  // IWYU pragma: export
#include "models/graph/graph.h"

namespace tare::sim {

// Runs a graph on LibTorch: the float engine, the exact simulator and the
// forward pass of training in one.
//
// Each value with a grid has a quantizer, which starts on. While all are on, a graph for a
// device gives the device's bytes, with gradients or without. Otherwise only an int8 node whose own
// are on does, and any other computes with LibTorch's float kernels, on the dequantized values of
// those that are on.
//
// Tensors have a leading sample axis (see ops/ops.h). They are float32, or int64 for integers and
// booleans of any type. Feeds are converted. If a size depends on the data, the samples run one by
// one, and must agree in the shapes of what is fetched.
class Executor {
 public:
  using Feeds = std::map<ValueId, at::Tensor>;
  // Sees each value that is fed or computed, before its quantizer. An error ends the run.
  using Watcher = std::function<Status(ValueId, const at::Tensor&)>;
  // Spares the watcher some: an integer node has to be run in float too, to be watched.
  using Filter = std::function<bool(ValueId)>;
  // Returns what the readers of a value get in its place. It comes after the quantizer.
  using Rewriter = std::function<at::Tensor(ValueId, const at::Tensor&)>;

  struct Hooks {
    Watcher watcher;
    Filter filter;
    Rewriter rewriter;
    // Of named dimensions: those that are known, to which the run adds. A run that starts in the
    // middle of the graph needs those of the run that led there.
    DimSizes* sizes = nullptr;
    // Takes the checks of indices, so that a run on a GPU need not wait for them.
    gpu::Readback* readback = nullptr;
    // Whether the feeds may be empty, since they come after a size that depends on the data.
    bool follows_count = false;
  };

  explicit Executor(Graph graph, at::Device device = at::kCPU);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  const Graph& graph() const { return graph_; }
  Parameters& parameters() { return parameters_; }

  // For a calibrated graph only: a frozen one has no float weights to go back to.
  void SetQuantizer(ValueId value, bool on);
  void SetQuantizers(bool on);
  void SetLearner(ValueId value, Learner learner);
  void SetLiveBatchNorm(bool live) { switches_.live_batch_norm = live; }
  // Faster on a GPU, for results that need only three digits.
  void AllowTf32(bool allowed) { switches_.allows_tf32 = allowed; }
  // The graph, of which the caller may change scales and zero points before the next run.
  Graph& EditGrids();

  // Computes `fetches`, from the nodes between them and `feeds`. Any value may
  // be fed or fetched. Feeds may be on the host; results are on the executor's device.
  Result<std::vector<at::Tensor>> Run(const Feeds& feeds, std::span<const ValueId> fetches,
                                      const Watcher& watcher = {}, const Filter& filter = {}) {
    return RunWith(feeds, fetches, {watcher, filter});
  }
  Result<std::vector<at::Tensor>> RunWith(const Feeds& feeds, std::span<const ValueId> fetches,
                                          const Hooks& hooks);

 private:
  Result<std::vector<at::Tensor>> RunApart(const Feeds& feeds, std::span<const ValueId> fetches,
                                           Hooks hooks);

  Graph graph_;
  Parameters parameters_;
  Switches switches_;
  // Each quantizer on, if a device can run the graph.
  std::optional<std::vector<bool>> as_on_device_;
  // One for each node.
  std::vector<Layer> layers_;
};

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_EXECUTOR_H_
