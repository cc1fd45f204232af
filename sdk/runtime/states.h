#ifndef TARE_SDK_RUNTIME_STATES_H_
#define TARE_SDK_RUNTIME_STATES_H_

#include <cstddef>
#include <vector>

#include "sdk/runtime/program.h"

namespace tare::runtime {

// The values that a model carries from one run to the next. They are kept apart from the arena,
// since an output may share its memory with an input that the app sets in between.
class States {
 public:
  // To zero, at the program's sizes.
  void Reset(const Program& program);
  // From the outputs.
  Status Save(const Program& program);
  // Into each of their inputs that `is_set` leaves out. Those are then set.
  void Restore(const Program& program, std::vector<bool>& is_set) const;

 private:
  std::vector<std::vector<std::byte>> values_;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_STATES_H_
