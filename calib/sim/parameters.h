#ifndef TARE_CALIB_SIM_PARAMETERS_H_
#define TARE_CALIB_SIM_PARAMETERS_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <span>
#include <vector>

#include "models/graph/graph.h"

namespace tare::sim {

// An operator's float weights and bias, with its batch norm folded in.
struct Folded {
  at::Tensor weights;
  at::Tensor bias;
};

// A graph's constants as tensors: the masters, and what is derived from them.
class Parameters {
 public:
  // The graph must outlive this.
  explicit Parameters(const Graph& graph) : graph_(graph) {}

  // Shares the graph's memory, until it is made trainable.
  at::Tensor Master(ValueId constant) const;
  // Gives a float constant a copy of its own that takes gradients.
  at::Tensor MakeTrainable(ValueId constant);
  bool HasTrainable(const Node& node) const;

  Folded Fold(const Node& node) const;
  // The real numbers that the codes of a node's folded weights stand for.
  at::Tensor RoundWeights(const Node& node, const at::Tensor& folded) const;

  // A node's integer constants, apart from its activations: weights and bias, or
  // a table. A frozen graph has them; for a calibrated one they are worked out.
  std::vector<Elements> Freeze(const Node& node) const;

  // The whole calibrated graph, frozen with the masters as they are now.
  Graph Freeze() const;

 private:
  const Graph& graph_;
  std::map<ValueId, at::Tensor> trainable_;
};

// A tensor over memory that must outlive it, and that it must not change.
at::Tensor View(const Elements& elements, at::IntArrayRef sizes);

// The elements of a contiguous tensor.
template <typename T>
std::span<const T> SpanOf(const at::Tensor& dense) {
  return {dense.const_data_ptr<T>(), static_cast<size_t>(dense.numel())};
}

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_PARAMETERS_H_
