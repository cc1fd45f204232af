#ifndef TARE_CALIB_SIM_GPU_CUDA_CHECK_COMPARE_H_
#define TARE_CALIB_SIM_GPU_CUDA_CHECK_COMPARE_H_

#include <span>
#include <string>

#include "calib/sim/gpu/cuda/check/cases.h"
#include "calib/sim/gpu/cuda/check/device.h"

namespace tare::cuda {

// Runs the case on the device, with aligned and unaligned tensors, and says where it first fails
// or differs by a bit from the emulation. Empty if it never does.
std::string FirstDifference(const Case& test, std::span<const Shape> shapes, Device& device);

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_CHECK_COMPARE_H_
