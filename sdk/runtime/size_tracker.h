#ifndef TARE_SDK_RUNTIME_SIZE_TRACKER_H_
#define TARE_SDK_RUNTIME_SIZE_TRACKER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sdk/runtime/step.h"

namespace tare::runtime {

// Follows the sizes that depend on the data through a run. Memory is planned for their bounds, so
// no tensor moves: from the first such size on, each node's steps are fitted to its tensors as it
// is reached.
//
// The calls are virtual so that a program without such models need not link them.
class SizeTracker {
 public:
  virtual ~SizeTracker() = default;

  // For each step that has work at the bounds.
  virtual void Add(uint32_t node, Step& step, std::span<std::byte> scratch) = 0;
  // These two go around each node of a run. The first says whether its steps have any work.
  virtual Result<bool> Before(uint32_t node) = 0;
  virtual Status After(uint32_t node) = 0;
  // Gives the tensors the sizes of their bounds again.
  virtual void Rewind() = 0;
};

// The operands are those of the model's tensors, at the bounds that `dimension_sizes` give.
Result<std::unique_ptr<SizeTracker>> MakeSizeTracker(const schema::Model& model,
                                                     const std::vector<size_t>& dimension_sizes,
                                                     std::span<Operand> operands);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_SIZE_TRACKER_H_
