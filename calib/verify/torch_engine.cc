#include <ATen/Parallel.h>

#include <utility>

#include "calib/sim/feeds.h"
#include "calib/verify/engine.h"

namespace tare {
namespace {

class TorchEngine : public Engine {
 public:
  TorchEngine(Graph graph, at::Device device) : executor_(std::move(graph), device) {}

  Result<std::vector<Array>> Run(std::span<const Array> inputs) override {
    const Graph& graph = executor_.graph();
    TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> results,
                          executor_.Run(ToFeeds(graph, inputs), ValuesOf(graph.outputs)));
    return ToArrays(results);
  }

 private:
  sim::Executor executor_;
};

}  // namespace

std::unique_ptr<Engine> MakeTorchEngine(Graph graph, at::Device device) {
  return std::make_unique<TorchEngine>(std::move(graph), device);
}

int SetTorchThreads(int threads) {
  const int before = at::get_num_threads();
  at::set_num_threads(threads);
  return before;
}

}  // namespace tare
