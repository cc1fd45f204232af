#ifndef TARE_CALIB_PTQ_REFINE_LOCKSTEP_H_
#define TARE_CALIB_PTQ_REFINE_LOCKSTEP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "calib/ptq/call_cost.h"
#include "calib/ptq/refine/curvature.h"
#include "calib/ptq/refine/layer_fit.h"
#include "calib/ptq/refine/setting.h"
#include "calib/sim/executor.h"

namespace tare::refine {

// Runs the float and the quantized model over the same samples, one node at a time.
class Lockstep {
 public:
  // The graph and the setting must outlive it.
  Lockstep(const Graph& graph, const Setting& setting);

  // Call this when the graph has changed.
  void SetGraph(const Graph& graph);

  // Reads as many samples as its memory holds at the widest place of the model.
  Status Read();
  // Call this before the first Run.
  Result<Curvatures> Weigh() const;
  // Later layers have smaller tensors and more weights. This fills the room that has become free:
  // with the other samples, and then with varied copies.
  Status ReadMore();

  // The value in each batch: in float, and as the quantized model has it.
  std::vector<InputPair> InputsOf(ValueId id) const;

  // Nodes must come in their order. Some may be left out.
  Status Run(size_t node);

 private:
  // The live values of one batch, in one of the two models.
  struct Flow {
    sim::Executor::Feeds values;
    DimSizes sizes;
  };
  using Flows = std::pair<Flow, Flow>;

  // From that node on.
  int64_t FittingCalls(size_t first) const;
  Status Add(std::span<const int64_t> samples, bool is_varied);
  // `readers` are those that each value has left after the node.
  Status Advance(const Node& node, std::span<const int> readers, Flows& flows);

  const Setting& setting_;
  sim::Executor in_float_;
  std::unique_ptr<sim::Executor> quantized_;
  CallCost cost_;
  std::vector<int> readers_;
  std::vector<size_t> done_;
  std::vector<Flows> batches_;
  // In the order in which ReadMore takes them, again and again. It has had the first `taken_`.
  std::vector<int64_t> samples_;
  int64_t taken_ = 0;
  std::mt19937_64 random_;
};

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_LOCKSTEP_H_
