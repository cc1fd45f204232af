#ifndef TARE_CALIB_VERIFY_DEVICES_LAYER_CHECKER_H_
#define TARE_CALIB_VERIFY_DEVICES_LAYER_CHECKER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calib/verify/engine.h"
#include "models/graph/graph.h"

namespace tare {

// The first element of the first node where a device departs from the simulator.
struct Divergence {
  // Empty for the input of the self-test.
  std::optional<int64_t> sample;
  std::string layer;
  std::string op;
  // In the node's output, whose layout `tare inspect` shows.
  std::vector<int64_t> index;
  // Codes, or real numbers if the output is float.
  float expected = 0;
  float actual = 0;
  // For a float output: how far apart they may be.
  std::optional<float> allowed;
};

// Simulates each layer on the inputs that the device gave it, so that no layer is
// blamed for the float rounding of an earlier one.
class LayerChecker {
 public:
  explicit LayerChecker(Graph frozen);

  // `trace` is the device's, for this one call. Any thread may call this.
  Result<std::optional<Divergence>> Check(std::span<const Array> call,
                                          std::span<const std::byte> trace);

 private:
  Result<std::vector<Array>> Decode(std::span<const Array> call, std::span<const std::byte> trace);

  const Graph graph_;
  std::mutex mutex_;
  std::unique_ptr<Engine> isolated_;
  // The last sizes seen, and arrays in the shapes that they give each node's output.
  std::optional<DimSizes> sizes_;
  std::vector<Array> nodes_;
};

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_DEVICES_LAYER_CHECKER_H_
