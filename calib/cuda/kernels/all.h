// A Schedule for every pass.
#ifndef TARE_CALIB_CUDA_KERNELS_ALL_H_
#define TARE_CALIB_CUDA_KERNELS_ALL_H_

// IWYU pragma: begin_exports
#include "calib/cuda/kernels/backward.h"
#include "calib/cuda/kernels/convolution.h"
#include "calib/cuda/kernels/forward.h"
#include "calib/cuda/kernels/max_pool.h"
#include "calib/cuda/kernels/oscillation.h"
#include "calib/cuda/kernels/parameters.h"
#include "calib/cuda/kernels/round_layer.h"
#include "calib/cuda/kernels/statistics.h"
// IWYU pragma: end_exports

#endif  // TARE_CALIB_CUDA_KERNELS_ALL_H_
