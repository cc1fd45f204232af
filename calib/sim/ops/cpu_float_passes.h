#ifndef TARE_CALIB_SIM_OPS_CPU_FLOAT_PASSES_H_
#define TARE_CALIB_SIM_OPS_CPU_FLOAT_PASSES_H_

#include "calib/sim/gpu/cuda/passes.h"
#include "calib/sim/gpu/kernels.h"
#include "calib/sim/ops/cpu_passes.h"

namespace tare::sim {

void RunOnCpu(const cuda::FunctionPass& pass);
void RunOnCpu(const cuda::ProductPass& pass);
void RunOnCpu(const cuda::FloatDepthwisePass& pass);
void RunOnCpu(const cuda::RowSumPass& pass);
void RunOnCpu(const cuda::SoftmaxPass& pass);
void RunOnCpu(const cuda::SerialSumPass& pass);
void RunOnCpu(const cuda::RowGridPass& pass);
void RunOnCpu(const cuda::ScaleSumsPass& pass);

void RunAnywhere(const auto& pass, at::Device device) {
  device.is_cpu() ? RunOnCpu(pass) : gpu::Launch(pass, device);
}

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_CPU_FLOAT_PASSES_H_
