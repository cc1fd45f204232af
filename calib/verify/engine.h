#ifndef TARE_CALIB_VERIFY_ENGINE_H_
#define TARE_CALIB_VERIFY_ENGINE_H_

#include <c10/core/Device.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "calib/data/dataset.h"
#include "models/graph/graph.h"

namespace tare {

// One way to compute a model.
class Engine {
 public:
  virtual ~Engine() = default;

  // One array for each input and output, in the graph's order: [calls, ...shape].
  virtual Result<std::vector<Array>> Run(std::span<const Array> inputs) = 0;
};

// The sizes that these inputs give the graph's named dimensions.
Result<DimSizes> SizesOfCall(const Graph& graph, std::span<const Array> inputs);

// On LibTorch: the float engine for a float graph, the simulator for a frozen one.
std::unique_ptr<Engine> MakeTorchEngine(Graph graph, c10::Device device = c10::kCPU);

// For all of LibTorch, in this process. Returns how many there were.
int SetTorchThreads(int threads);

// The device's runtime, through its public API. `graph` is that of `file`, which
// must outlive the engine.
Result<std::unique_ptr<Engine>> MakeRuntimeEngine(std::span<const std::byte> file,
                                                  const Graph& graph, int threads);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_ENGINE_H_
