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
  for (const Array& array : arrays) {
    tensors.push_back(array.integers.empty() ? sim::View(array.values, array.shape)
                                             : sim::View(array.integers, array.shape));
  }
  return tensors;
}

inline std::vector<Array> ToArrays(std::span<const at::Tensor> tensors) {
  std::vector<Array> arrays;
  for (const at::Tensor& tensor : tensors) {
    arrays.push_back(tensor.is_floating_point()
                         ? Array{tensor.sizes().vec(), sim::ToVector<float>(tensor)}
                         : Array::OfIntegers(tensor.sizes().vec(), sim::ToVector<int64_t>(tensor)));
  }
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
