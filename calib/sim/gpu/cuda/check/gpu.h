#ifndef TARE_CALIB_SIM_GPU_CUDA_CHECK_GPU_H_
#define TARE_CALIB_SIM_GPU_CUDA_CHECK_GPU_H_

#include <cuda_runtime_api.h>

#include <functional>
#include <string>

#include "calib/sim/gpu/cuda/check/device.h"

namespace tare::cuda {

// The first GPU that CUDA_VISIBLE_DEVICES leaves.
class Gpu : public Device {
 public:
  // If there is no usable one, what it throws says why and what to do.
  Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() override;

  const std::string& name() const { return name_; }

  std::shared_ptr<std::byte> Allocate(size_t bytes) override;
  void Copy(void* to, const void* from, size_t bytes) override;
  void Run(const Pass& pass, float* scratch) override;

  double SecondsToRun(const Pass& pass, float* scratch);
  double SecondsToCopy(size_t bytes);

 private:
  // The median of several warm runs of what `queue` puts on the stream.
  double Seconds(const std::function<cudaError_t()>& queue);

  std::string name_;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_CHECK_GPU_H_
