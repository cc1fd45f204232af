#include "calib/sim/gpu/cuda/emulate.h"

#include <cstring>
#include <variant>

#include "calib/sim/gpu/cuda/kernels/all.h"

namespace tare::cuda {

void Emulate(const Pass& pass, float* scratch, Order order) {
  const auto in_turn = [order](auto turn, auto count) {
    return order == Order::kAscending ? turn : count - 1 - turn;
  };
  const auto launch = [&]<typename Kernel>(const Kernel& kernel, int64_t blocks) {
    for (int64_t block = 0; block < blocks; ++block) {
      typename Kernel::Shared shared;
      // NaNs and huge counts, so that reading before writing shows.
      std::memset(&shared, 0xff, sizeof(shared));
      for (int phase = 0; phase < Kernel::kPhases; ++phase) {
        for (int index = 0; index < kThreads; ++index) {
          kernel.Run(phase, {in_turn(block, blocks), in_turn(index, kThreads)}, shared);
        }
      }
    }
  };
  std::visit([&](const auto& each) { Schedule(each, scratch, launch); }, pass);
}

}  // namespace tare::cuda
