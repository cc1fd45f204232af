#ifndef TARE_CALIB_VERIFY_DEVICES_VALIDATOR_H_
#define TARE_CALIB_VERIFY_DEVICES_VALIDATOR_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calib/base/interface/verdict.h"
#include "calib/verify/agreement.h"
#include "calib/verify/devices/device.h"
#include "calib/verify/devices/layer_checker.h"
#include "calib/verify/engine.h"
#include "models/graph/graph.h"

namespace tare {

// Compares the runtime with the simulator, on several targets at once.
class Validator {
 public:
  // Fails unless every target starts.
  static Result<Validator> Start(std::span<const TargetCpu> targets,
                                 std::chrono::milliseconds patience);

  // Sends a model to each target, and runs its self-test there. `graph` is that of `file`.
  void Load(std::span<const std::byte> file, const Graph& graph, int threads);

  // Runs a batch of calls everywhere. `samples` has each call's index in the data, or
  // nothing if they are not from it. With float layers, every layer is checked too. Where a call is
  // the next step of a stream in `layout`, each target carries its own state.
  Status Compare(std::span<const Array> inputs, std::span<const int64_t> samples,
                 const DataLayout& layout = {});

  std::span<const Verdict> verdicts() const { return verdicts_; }

 private:
  // Calls work(device, verdict) for all targets without an error, in parallel.
  template <typename Work>
  void OnEachTarget(const Work& work);
  // Leaves the verdict alone if every layer agrees.
  Status CheckLayers(Device& device, std::span<const Array> call, std::optional<int64_t> sample,
                     Verdict& verdict);

  std::vector<Device> devices_;
  std::vector<Verdict> verdicts_;
  Graph graph_;
  std::unique_ptr<Engine> simulator_;
  std::unique_ptr<LayerChecker> layers_;
  int64_t last_sample_ = INT64_MIN;
};

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_DEVICES_VALIDATOR_H_
