// What bit-reproducible float layers are made of, on the CPU or a GPU. None has a gradient.
#ifndef TARE_CALIB_SIM_OPS_IN_ORDER_H_
#define TARE_CALIB_SIM_OPS_IN_ORDER_H_

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "sdk/arith/affine.h"
#include "sdk/arith/function.h"
#include "sdk/arith/window.h"

namespace tare::sim {

// InFloat. Each operand has the shape of the result, or one element. Results that end a layer are
// never -0.
at::Tensor FunctionOf(Function function, const at::Tensor& a, const at::Tensor& b,
                      bool ends_layer = false);
inline at::Tensor FunctionOf(Function function, const at::Tensor& a) {
  return FunctionOf(function, a, a);
}

// [matrices, M, K] times [matrices, K, N]. A bias is [matrices, N].
at::Tensor ProductInOrder(const at::Tensor& a, const at::Tensor& b, const at::Tensor& bias = {},
                          const Bounds& bounds = {});

// `x` is [samples, N, H, W, C], and `weights` have a row of taps for each channel.
at::Tensor DepthwiseInOrder(const Window2d& window, const at::Tensor& x, const at::Tensor& weights,
                            const at::Tensor& bias, const Bounds& bounds);

// RowSum along the last axis, which keeps the size 1. The result is float64.
at::Tensor RowSums(const at::Tensor& x);

// Along the last axis.
at::Tensor SoftmaxOfRows(const at::Tensor& x);

// Adds up the entries along an axis from the first to the last. The result has each partial sum, or
// else the size 1 there.
at::Tensor SerialSums(const at::Tensor& x, int64_t axis, bool is_cumulative = false);

// CUDA would multiply by the reciprocal of a plain number.
at::Tensor DividedBy(const at::Tensor& x, int64_t count);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_IN_ORDER_H_
