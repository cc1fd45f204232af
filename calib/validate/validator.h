#ifndef TARE_CALIB_VALIDATE_VALIDATOR_H_
#define TARE_CALIB_VALIDATE_VALIDATOR_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calib/engine/engine.h"
#include "calib/validate/device.h"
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
  int32_t expected = 0;
  int32_t actual = 0;
};

// What is known of one target so far.
struct Verdict {
  Target target;
  std::string instruction_set;
  // Output values that were compared, and those that differed.
  int64_t values = 0;
  int64_t mismatches = 0;
  // The device's own message, if its self-test failed.
  std::string self_test_failure;
  std::optional<Divergence> divergence;
  // What kept the target from going on, such as a crash.
  Status error;

  bool passed() const { return mismatches == 0 && self_test_failure.empty() && error.ok(); }
};

// Compares the runtime with the simulator, on several targets at once.
class Validator {
 public:
  // Fails unless every target starts.
  static Result<Validator> Start(std::span<const Target> targets,
                                 std::chrono::milliseconds patience);

  // Sends a model to each target, and runs its self-test there. `graph` is that of `file`.
  void Load(std::span<const std::byte> file, const Graph& graph, int threads);

  // Runs a batch of calls everywhere. `samples` has each call's index in the data, or
  // nothing if they are not from it.
  Status Compare(std::span<const Array> inputs, std::span<const int64_t> samples);

  std::span<const Verdict> verdicts() const { return verdicts_; }

 private:
  // Calls work(device, verdict) for all targets without an error, in parallel.
  template <typename Work>
  void OnEachTarget(const Work& work);

  std::vector<Device> devices_;
  std::vector<Verdict> verdicts_;
  Graph graph_;
  std::unique_ptr<Engine> simulator_;
};

}  // namespace tare

#endif  // TARE_CALIB_VALIDATE_VALIDATOR_H_
