#ifndef TARE_CALIB_SIM_FEEDS_H_
#define TARE_CALIB_SIM_FEEDS_H_

#include <span>
#include <vector>

#include "calib/data/dataset.h"
#include "calib/sim/executor.h"

namespace tare {

// Tensors over the arrays' memory.
inline std::vector<at::Tensor> ToTensors(std::span<const Array> arrays) {
  std::vector<at::Tensor> tensors;
  for (const Array& array : arrays) tensors.push_back(sim::View(array.values, array.shape));
  return tensors;
}

inline std::vector<Array> ToArrays(std::span<const at::Tensor> tensors) {
  std::vector<Array> arrays;
  for (const at::Tensor& tensor : tensors)
    arrays.push_back({tensor.sizes().vec(), sim::ToVector<float>(tensor)});
  return arrays;
}

// One tensor for each input.
inline sim::Executor::Feeds ToFeeds(const Graph& graph, std::span<const at::Tensor> inputs) {
  sim::Executor::Feeds feeds;
  for (size_t i = 0; i < inputs.size(); ++i) feeds[graph.inputs[i].value] = inputs[i];
  return feeds;
}

inline sim::Executor::Feeds ToFeeds(const Graph& graph, std::span<const Array> inputs) {
  return ToFeeds(graph, ToTensors(inputs));
}

}  // namespace tare

#endif  // TARE_CALIB_SIM_FEEDS_H_
