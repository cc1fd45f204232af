#ifndef TARE_SDK_RUNTIME_PROGRAM_H_
#define TARE_SDK_RUNTIME_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <vector>

#include "sdk/runtime/arena_plan.h"
#include "sdk/runtime/lower.h"
#include "sdk/runtime/step.h"

namespace tare::runtime {

// A model, ready to run: a list of steps over one arena.
class Program {
 public:
  // `model` must be verified, be no simulate-only one, and outlive the program.
  static Result<std::unique_ptr<Program>> Create(const schema::Model& model, size_t threads);

  // Takes one size for each of the model's dimensions, 0 for derived ones.
  // Tensors move and lose their contents. Sizes that do not fit the model change
  // nothing; after any other failure, Run fails until a Resize succeeds.
  Status Resize(const std::vector<size_t>& dimension_sizes);
  Status CheckReady() const;

  // Inputs keep their contents, and outputs hold until the next run.
  const Operand& tensor(uint32_t index) const { return operands_[index]; }
  Status Run();

  // Runs, and shows each node's output before its memory is used again. An error
  // ends the run.
  Status Trace(const std::function<Status(uint32_t node, const Operand& output)>& watch);

 private:
  struct DestroyPool {
    void operator()(pthreadpool_t pool) const { pthreadpool_destroy(pool); }
  };
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  explicit Program(const schema::Model& model);
  Status Allocate(const std::vector<Block>& blocks);

  const schema::Model& model_;
  // For each tensor: its place in time (and no size yet), and the tensor that
  // owns its memory, which is another one after a reshape.
  std::vector<Block> lifetimes_;
  std::vector<uint32_t> owners_;
  // Never reallocated: steps point into it.
  std::vector<Operand> operands_;
  std::unique_ptr<pthreadpool, DestroyPool> pool_;
  Steps steps_;
  // When each step runs, in the time of `lifetimes_`.
  std::vector<size_t> step_times_;
  std::unique_ptr<std::byte, Free> arena_;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_PROGRAM_H_
