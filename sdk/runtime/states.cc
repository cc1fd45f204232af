#include "sdk/runtime/states.h"

#include <algorithm>
#include <cstring>

namespace tare::runtime {

void States::Reset(const Program& program) {
  const schema::Model& model = program.model().root();
  values_.clear();
  for (const schema::State& state : format::StatesOf(model)) {
    const Operand& input = program.tensor(model.inputs()->Get(state.input())->tensor());
    // The zero point is 0 unless it is quantized, and all CPUs are little-endian.
    const int64_t zero = input.grid.zero_point;
    std::vector<std::byte>& bytes = values_.emplace_back(input.bytes().size());
    for (size_t at = 0; at < bytes.size(); at += input.element_bytes())
      std::memcpy(&bytes[at], &zero, input.element_bytes());
  }
}

Status States::Save(const Program& program) {
  const schema::Model& model = program.model().root();
  for (size_t i = 0; i < values_.size(); ++i) {
    const schema::Port& port = *model.outputs()->Get(format::StatesOf(model)[i].output());
    const std::span bytes = program.tensor(port.tensor()).bytes();
    if (bytes.size() != values_[i].size())
      return InvalidArgument("the size of a state depends on the data");
    std::ranges::copy(bytes, values_[i].begin());
  }
  return {};
}

void States::Restore(const Program& program, std::vector<bool>& is_set) const {
  const schema::Model& model = program.model().root();
  for (size_t i = 0; i < values_.size(); ++i) {
    const uint32_t input = format::StatesOf(model)[i].input();
    if (!is_set[input])
      std::ranges::copy(values_[i], program.tensor(model.inputs()->Get(input)->tensor()).data);
    is_set[input] = true;
  }
}

}  // namespace tare::runtime
