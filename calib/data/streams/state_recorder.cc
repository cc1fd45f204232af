#include "calib/data/streams/state_recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

namespace tare {

Result<std::vector<Array>> StateRecorder::Read(std::span<const int64_t> samples) {
  std::vector<Array> all;
  for (const int64_t sample : samples) {
    TARE_ASSIGN_OR_RETURN(State state, StateBefore(sample));
    TARE_ASSIGN_OR_RETURN(std::vector<Array> inputs, read_(sample));
    TARE_RETURN_IF_ERROR(Take(sample, std::move(state), inputs));
    AppendSample(inputs, all);
  }
  return all;
}

Result<std::vector<Array>> StateRecorder::Rerun(const Batch& batch) {
  std::vector<Array> all;
  for (int64_t i = 0; i < std::ssize(batch.samples); ++i) {
    TARE_ASSIGN_OR_RETURN(State state, StateBefore(batch.samples[i]));
    std::vector<Array> inputs = OneCall(batch.inputs, i);
    TARE_RETURN_IF_ERROR(Take(batch.samples[i], std::move(state), inputs));
    AppendSample(inputs, all);
  }
  return all;
}

Result<StateRecorder::State> StateRecorder::StateBefore(int64_t sample) {
  int64_t at = start_ == Start::kWithEachStream ? layout_->StreamOf(sample).first : sample;
  State state;
  if (const auto after = known_.upper_bound(sample);
      after != known_.begin() && std::prev(after)->first >= at) {
    at = std::prev(after)->first;
    state = std::prev(after)->second;
  }
  for (; at < sample; ++at) {
    TARE_ASSIGN_OR_RETURN(std::vector<Array> inputs, read_(at));
    Insert(std::move(state), inputs);
    TARE_ASSIGN_OR_RETURN(state, StateAfter(at, inputs));
  }
  return state;
}

Status StateRecorder::Take(int64_t sample, State state, std::vector<Array>& inputs) {
  Remember(sample, state);
  Insert(std::move(state), inputs);
  // Now, since compressed data cannot go back a step.
  if (sample + 1 == layout_->StreamOf(sample).second || known_.contains(sample + 1)) return {};
  TARE_ASSIGN_OR_RETURN(const State next, StateAfter(sample, inputs));
  Remember(sample + 1, next);
  return {};
}

void StateRecorder::Insert(State state, std::vector<Array>& inputs) const {
  for (size_t i = 0; i < state.size(); ++i) inputs[states_[i].input] = std::move(state[i]);
}

Result<StateRecorder::State> StateRecorder::StateAfter(int64_t sample,
                                                       std::span<const Array> inputs) const {
  const auto where = [&] {
    const int64_t first = layout_->StreamOf(sample).first;
    return fmt::format(
        "step {} of stream {}", sample - first,
        std::ranges::find(layout_->stream_starts, first) - layout_->stream_starts.begin());
  };
  const Result<std::vector<Array>> outputs = step_(inputs);
  if (!outputs.ok()) return At(where(), outputs.status());
  State state;
  for (const Recurrence& tie : states_) {
    state.push_back((*outputs)[tie.output]);
    if (std::ranges::any_of(state.back().values, [](float x) { return std::isnan(x); })) {
      return InvalidArgument(where() +
                             ": a state has become NaN; check the data, and the pairs of --state");
    }
  }
  return state;
}

void StateRecorder::Remember(int64_t sample, const State& state) {
  if (state.empty() || known_.contains(sample)) return;
  // With the containers' own.
  int64_t bytes = 256;
  for (const Array& array : state)
    bytes += 4 * std::ssize(array.values) + 8 * std::ssize(array.integers);
  if (std::ssize(known_) * bytes > most_bytes_) {
    // Every other one, so that no step is far from one that is known.
    for (auto it = known_.begin(); it != known_.end();) {
      it = known_.erase(it);
      if (it != known_.end()) ++it;
    }
  }
  known_.emplace(sample, state);
}

}  // namespace tare
