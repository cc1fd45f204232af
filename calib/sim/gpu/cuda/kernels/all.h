// A Schedule for every pass.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_ALL_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_ALL_H_

// IWYU pragma: begin_exports
#include "calib/sim/gpu/cuda/kernels/backward.h"
#include "calib/sim/gpu/cuda/kernels/centering.h"
#include "calib/sim/gpu/cuda/kernels/convolution.h"
#include "calib/sim/gpu/cuda/kernels/depthwise_gradient.h"
#include "calib/sim/gpu/cuda/kernels/float_depthwise.h"
#include "calib/sim/gpu/cuda/kernels/float_layers.h"
#include "calib/sim/gpu/cuda/kernels/forward.h"
#include "calib/sim/gpu/cuda/kernels/max_pool.h"
#include "calib/sim/gpu/cuda/kernels/oscillation.h"
#include "calib/sim/gpu/cuda/kernels/parameters.h"
#include "calib/sim/gpu/cuda/kernels/patches.h"
#include "calib/sim/gpu/cuda/kernels/product.h"
#include "calib/sim/gpu/cuda/kernels/round_layer.h"
#include "calib/sim/gpu/cuda/kernels/statistics.h"
// IWYU pragma: end_exports

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_ALL_H_
