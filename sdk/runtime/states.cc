#include "sdk/runtime/states.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tare::runtime {

void States::Follow(const Program& program) {
  const schema::Model& model = program.model().root();
  checksum_ = model.header()->checksum();
  states_.clear();
  for (const schema::State& tie : format::StatesOf(model)) {
    State state{tie.input(), &program.tensor(model.inputs()->Get(tie.input())->tensor()),
                &program.tensor(model.outputs()->Get(tie.output())->tensor())};
    state.value = state.input->bytes();
    if (state.input->data != state.output->data) {
      state.waiting.resize(state.value.size());
      state.value = state.waiting;
    }
    states_.push_back(std::move(state));
  }
  Reset();
}

void States::Reset() {
  for (const State& state : states_) {
    // The zero point is 0 unless it is quantized, and all CPUs are little-endian.
    const int64_t zero = state.input->grid.zero_point;
    const size_t width = state.input->element_bytes();
    for (size_t at = 0; at < state.value.size(); at += width)
      std::memcpy(&state.value[at], &zero, width);
  }
}

size_t States::saved_bytes() const {
  size_t bytes = states_.empty() ? 0 : sizeof checksum_;
  for (const State& state : states_) bytes += state.value.size();
  return bytes;
}

void States::Save(std::span<std::byte> saved) const {
  if (states_.empty()) return;
  auto next = std::ranges::copy(std::as_bytes(std::span(&checksum_, 1)), saved.begin()).out;
  for (const State& state : states_) next = std::ranges::copy(state.value, next).out;
}

Status States::Restore(std::span<const std::byte> saved) {
  if (states_.empty()) return {};
  if (std::memcmp(saved.data(), &checksum_, sizeof checksum_) != 0)
    return InvalidArgument("the state was not saved from this model file; reset it instead");
  saved = saved.subspan(sizeof checksum_);
  for (const State& state : states_) {
    std::ranges::copy(saved.first(state.value.size()), state.value.begin());
    saved = saved.subspan(state.value.size());
  }
  return {};
}

void States::TakeInput(uint32_t input) {
  for (State& state : states_) {
    if (state.port == input)
      std::copy_n(state.input->data, state.waiting.size(), state.waiting.begin());
  }
}

void States::BeforeRun() const {
  for (const State& state : states_) std::ranges::copy(state.waiting, state.input->data);
}

Status States::AfterRun() {
  for (State& state : states_) {
    if (state.output->bytes().size() != state.value.size())
      return InvalidArgument("the size of a state depends on the data");
    std::copy_n(state.output->data, state.waiting.size(), state.waiting.begin());
  }
  return {};
}

}  // namespace tare::runtime
