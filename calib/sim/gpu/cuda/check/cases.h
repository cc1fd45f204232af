// Every pass, with seeded data of any shape.
#ifndef TARE_CALIB_SIM_GPU_CUDA_CHECK_CASES_H_
#define TARE_CALIB_SIM_GPU_CUDA_CHECK_CASES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "calib/sim/gpu/cuda/check/device.h"
#include "calib/sim/gpu/cuda/check/workspace.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

struct Shape {
  int64_t rows;
  int64_t columns;

  int64_t count() const { return rows * columns; }
};

inline constexpr Shape kHardShapes[] = {
    {0, 5},      // No rows.
    {5, 0},      // Empty rows.
    {1, 1},      // Less than a pack.
    {32, 9},     // Depthwise weights, whose rows start at every alignment.
    {4099, 1},   // One channel, and a tail in the second block.
    {1001, 3},   // Packs that span two rows.
    {257, 64},   // Whole packs, and whole rows in each block.
    {67, 576},   // Blocks that start at different channels.
    {9, 1283},   // More channels than a block has lanes.
    {3, 20001},  // Several blocks to a row.
};

// So large that no kernel gets more blocks for it, and their threads loop on instead.
inline constexpr Shape kCappedShape{97, 96011};

struct Case {
  const char* name;
  Pass (*make)(Workspace& workspace, Shape shape);
  // Far larger than a GPU's caches.
  Shape timed;
};

std::span<const Case> Cases();

// All that the pass was given, after it has run.
std::vector<std::byte> RunCase(const Case& test, Shape shape, Placement placement, Device& device);

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_CHECK_CASES_H_
