#include "calib/sim/gpu/cuda/check/compare.h"

#include <algorithm>
#include <stdexcept>

namespace tare::cuda {

std::string FirstDifference(const Case& test, std::span<const Shape> shapes, Device& device) {
  EmulatedDevice emulation;
  for (const Shape shape : shapes) {
    const std::vector<std::byte> expected = RunCase(test, shape, Placement::kAligned, emulation);
    for (const Placement placement : {Placement::kAligned, Placement::kOffByOneElement}) {
      const std::string where = std::to_string(shape.rows) + " x " + std::to_string(shape.columns) +
                                (placement == Placement::kAligned ? ": " : ", unaligned: ");
      try {
        const std::vector<std::byte> found = RunCase(test, shape, placement, device);
        if (found == expected) continue;
        const auto first = std::ranges::mismatch(found, expected).in1 - found.begin();
        return where + "differs from the emulation at byte " + std::to_string(first) + " of " +
               std::to_string(found.size());
      } catch (const std::runtime_error& error) {
        return where + error.what();
      }
    }
  }
  return "";
}

}  // namespace tare::cuda
