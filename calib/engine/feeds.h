#ifndef TARE_CALIB_ENGINE_FEEDS_H_
#define TARE_CALIB_ENGINE_FEEDS_H_

#include <ATen/ops/from_blob.h>

#include <span>

#include "calib/data/dataset.h"
#include "calib/sim/executor.h"

namespace tare {

// The arrays, one for each input, as tensors over the same memory.
inline sim::Executor::Feeds ToFeeds(const Graph& graph, std::span<const Array> inputs) {
  sim::Executor::Feeds feeds;
  for (size_t i = 0; i < inputs.size(); ++i) {
    feeds[graph.inputs[i].value] =
        at::from_blob(const_cast<float*>(inputs[i].values.data()), inputs[i].shape);
  }
  return feeds;
}

}  // namespace tare

#endif  // TARE_CALIB_ENGINE_FEEDS_H_
