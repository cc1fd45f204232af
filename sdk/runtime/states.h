#ifndef TARE_SDK_RUNTIME_STATES_H_
#define TARE_SDK_RUNTIME_STATES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sdk/runtime/program.h"

namespace tare::runtime {

// The values that a model carries from one run to the next. As a rule, the memory plan lets a run
// write each over its own input. Where that is still read afterwards, the value waits apart from
// the arena.
class States {
 public:
  // Finds them in a program whose tensors have moved, and sets them to zero.
  void Follow(const Program& program);
  void Reset();

  // Buffers must have this size. They start with the model's checksum, unless it has no state.
  size_t saved_bytes() const;
  void Save(std::span<std::byte> saved) const;
  Status Restore(std::span<const std::byte> saved);

  // Call this when the app has written that input.
  void TakeInput(uint32_t input);
  void BeforeRun() const;
  Status AfterRun();

 private:
  struct State {
    // Among the model's inputs.
    uint32_t port = 0;
    const Operand* input = nullptr;
    const Operand* output = nullptr;
    // Empty if the two share their memory.
    std::vector<std::byte> waiting;
    // One of the two.
    std::span<std::byte> value;
  };

  uint64_t checksum_ = 0;
  std::vector<State> states_;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_STATES_H_
