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

#include "calib/base/interface/verdict.h"
#include "calib/verify/engine.h"
#include "models/graph/graph.h"

namespace tare {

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
