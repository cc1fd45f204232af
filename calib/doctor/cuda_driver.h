#ifndef TARE_CALIB_DOCTOR_CUDA_DRIVER_H_
#define TARE_CALIB_DOCTOR_CUDA_DRIVER_H_

#include <string>
#include <vector>

#include "sdk/base/errors.h"

namespace tare {

struct CudaCard {
  std::string name;
  // Compute capability times ten: 75 for sm_75.
  int architecture = 0;
  size_t bytes = 0;
};

struct CudaDriver {
  // The newest CUDA that it runs, times a thousand: 13000.
  int version = 0;
  std::vector<CudaCard> cards;
};

// Asks NVIDIA's driver itself, so it needs no toolkit.
Result<CudaDriver> FindCudaDriver();

}  // namespace tare

#endif  // TARE_CALIB_DOCTOR_CUDA_DRIVER_H_
