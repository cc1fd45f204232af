#ifndef TARE_CALIB_SIM_GPU_MEMORY_H_
#define TARE_CALIB_SIM_GPU_MEMORY_H_

#include <c10/core/Device.h>

#include <cstdint>

namespace tare::gpu {

// How many more bytes this process can use on a GPU that is open, or on the CPU.
int64_t AvailableMemory(c10::Device device);
// OpenGpu calls it with a function that returns the bytes that are free on a GPU.
void SetMemoryGauge(int64_t (*gauge)(c10::Device device));

}  // namespace tare::gpu

#endif  // TARE_CALIB_SIM_GPU_MEMORY_H_
