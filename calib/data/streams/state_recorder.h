#ifndef TARE_CALIB_DATA_STREAMS_STATE_RECORDER_H_
#define TARE_CALIB_DATA_STREAMS_STATE_RECORDER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "calib/data/dataset.h"
#include "models/graph/graph.h"

namespace tare {

// Runs a model in a closed loop over the streams of a data set, and knows its state at each step.
// All else can then take the steps in batches and in any order, as it does other samples.
class StateRecorder {
 public:
  // One call of the model. Arrays are [1, ...shape].
  using Step = std::function<Result<std::vector<Array>>(std::span<const Array>)>;
  // The inputs of that sample, with states of zero.
  using Reader = std::function<Result<std::vector<Array>>(int64_t)>;

  enum class Start : uint8_t {
    kWithEachStream,
    // For Rerun with a slow model: after a gap, it goes on from the state in the batch.
    kWithEachClip,
  };

  // The layout must outlive it.
  StateRecorder(const DataLayout& layout, std::vector<Recurrence> states, Reader read, Step step,
                Start start = Start::kWithEachStream, int64_t most_bytes = int64_t{256} << 20)
      : layout_(&layout),
        states_(std::move(states)),
        read_(std::move(read)),
        step_(std::move(step)),
        start_(start),
        most_bytes_(most_bytes) {}

  // The inputs of samples that have the same shapes, with the model's own states. Fastest if they
  // ascend, also from call to call.
  Result<std::vector<Array>> Read(std::span<const int64_t> samples);
  // The same for a batch that is read already, with the states of another model.
  Result<std::vector<Array>> Rerun(const Batch& batch);

 private:
  using State = std::vector<Array>;

  // Empty where the model starts.
  Result<State> StateBefore(int64_t sample);
  // Puts the state among the sample's inputs, and remembers the next.
  Status Take(int64_t sample, State state, std::vector<Array>& inputs);
  void Insert(State state, std::vector<Array>& inputs) const;
  Result<State> StateAfter(int64_t sample, std::span<const Array> inputs) const;
  void Remember(int64_t sample, const State& state);

  const DataLayout* layout_;
  std::vector<Recurrence> states_;
  Reader read_;
  Step step_;
  Start start_;
  int64_t most_bytes_;
  // The state before some of the samples. Forgetting one costs only time.
  std::map<int64_t, State> known_;
};

}  // namespace tare

#endif  // TARE_CALIB_DATA_STREAMS_STATE_RECORDER_H_
